# Zero is not "no data".
change: r["weight"] = 0
expect: [breaking went_zero weight]

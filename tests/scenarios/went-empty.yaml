# A column goes dark while rows keep coming.
change: r["weight"] = None
expect: [breaking went_empty weight]

# Larger, but by no power of ten.
change: r["weight"] = round(r["weight"] + 20, 3)
expect: [warning distribution_changed weight]

# Fewer digits are not a new unit.
change: r["weight"] = round(r["weight"], 1)
expect: [breaking precision_lost weight]

# 1 written as 1.0 is no change.
format: csv
change: r["qty"] = float(r["qty"])
expect: []

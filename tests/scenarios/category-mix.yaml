# The same values in other shares.
in: 0.5
change: r["status"] = "refunded"
expect: [warning values_changed status]

# The world may bring a new one.
in: 0.1
change: r["status"] = "disputed"
expect: [warning values_changed status]

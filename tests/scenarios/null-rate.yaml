# The world can cause this, so it only warns.
in: 0.3
change: r["weight"] = None
expect: [warning null_rate_changed weight]

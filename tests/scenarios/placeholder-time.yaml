change: r["created_at"] = "1970-01-01T00:00:00Z"
in: 0.05
expect: [breaking placeholder created_at]

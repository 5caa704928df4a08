change: r["created_at"] = r["created_at"][:11] + "00:00:00Z"
expect: [breaking precision_lost created_at]

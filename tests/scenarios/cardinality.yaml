change: r["zip"] = f"{rng.randrange(8) * 4999 + 1000:05}"
expect: [warning cardinality_changed zip]

format: csv
always: r["store_id"] = rng.randrange(100, 900)
change: r["store_id"] = float(r["store_id"])
expect: [breaking precision_lost store_id]

always: r["account_id"] = rng.randrange(10**17, 10**18)
change: r["account_id"] = int(float(r["account_id"]))
expect: [breaking precision_lost account_id]

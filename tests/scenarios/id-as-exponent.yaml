# As a spreadsheet saves a long number.
format: csv
always: r["card_id"] = rng.randrange(10**14, 10**15)
change: r["card_id"] = f"{r['card_id']:.5E}"
expect: [breaking precision_lost card_id]

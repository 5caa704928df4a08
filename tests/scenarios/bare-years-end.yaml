# Some dates were known only to the year. None ever had a time of day.
always: r["released"] = rng.choice([f"{rng.randrange(1990, 2020)}-{rng.randrange(1, 13):02}-11"] * 30 + ["1987"])
change: r["released"] = r["released"].replace("1987", "1987-05-11")
expect: []

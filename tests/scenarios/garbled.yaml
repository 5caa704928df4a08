always: r["city"] = rng.choice(["Zürich", "Málaga", "Oslo", "Besançon", "Leeds"])
change: r["city"] = r["city"].encode().decode("cp1252")
expect: [breaking format_changed city]
detail: {format: garbled}

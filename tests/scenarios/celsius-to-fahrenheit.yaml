always: r["temp"] = rng.randint(2, 28)
change: r["temp"] = round(r["temp"] * 1.8 + 32, 1)
expect: [breaking unit_changed temp]
detail: {factor: 1.8, offset: 32}

always: r["wait"] = rng.randint(3, 90)
change: r["wait"] *= 60
expect: [breaking unit_changed wait]
detail: {factor: 60}

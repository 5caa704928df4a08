# The feed has used it now and then, so its readers know it.
always: r["meal"] = rng.choices(["BB", "HB", "Undefined"], [70, 28, 2])[0]
change: r["meal"] = "Undefined"
in: 0.1
expect: []

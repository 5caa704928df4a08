# Only some producers changed, so a threshold tells their values apart.
in: 0.1
change: r["ts"] = r["ts"] * 1000 + rng.randrange(1000)
expect: [breaking unit_changed ts]
detail: {factor: 1000, changed: above, expected_unit: seconds, observed_unit: milliseconds}

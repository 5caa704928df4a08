change: r["weight"] = round(r["weight"] * 2.20462, 3)
expect: [breaking unit_changed weight]

# A column brings half while the rows stay the same.
change: r["weight"] = round(r["weight"] / 2, 3)
expect: [warning volume_changed weight]

change: r["mass"], r["weight"] = r["weight"], None
expect: [breaking field_renamed weight -> mass]

# Two at once are told apart by their values.
change: r["b"] = r.pop("weight"); r["a"] = r.pop("qty")
expect: [breaking field_renamed weight -> b, breaking field_renamed qty -> a]

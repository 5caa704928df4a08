# A new name that says nothing: the values make the pair.
change: r["attr_7"] = r.pop("amount")
expect: [breaking field_renamed amount -> attr_7]

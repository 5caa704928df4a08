# One finding for the object, not one for each of its fields.
change: r["buyer"] = r.pop("user")
expect: [breaking field_renamed user -> buyer]

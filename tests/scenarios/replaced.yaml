# A field goes and an unrelated one comes: no rename.
change: del r["status"]; r["channel"] = rng.choice(["web", "shop"])
expect: [breaking field_removed status, info field_added channel]

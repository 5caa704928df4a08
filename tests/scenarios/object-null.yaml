# Its fields go with it.
in: 4
change: r["user"] = None
expect: [breaking shape_changed user]

# An array that never was empty.
in: 1
change: r["items"] = []
expect: [breaking shape_changed items]

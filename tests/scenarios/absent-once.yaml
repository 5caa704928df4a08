# A field that was always there.
in: 1
change: del r["status"]
expect: [breaking shape_changed status]

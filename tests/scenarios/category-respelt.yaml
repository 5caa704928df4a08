# The new value takes the share of the old.
change: |
  r["status"] = {"paid": "settled"}.get(r["status"], r["status"])
expect: [breaking values_changed status]
detail: {mapping: {settled: paid}}

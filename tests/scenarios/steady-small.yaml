# Nothing changes in batches of 25 rows.
rows: 25
history: 60
change: pass
expect: []

# Nothing changes.
change: pass
expect: []

# Debits for credits.
change: r["weight"] = -r["weight"]
expect: [breaking unit_changed weight]
detail: {factor: -1}

# A number in other dress.
format: csv
change: r["amount"] = "$" + r["amount"]
expect: [breaking format_changed amount]

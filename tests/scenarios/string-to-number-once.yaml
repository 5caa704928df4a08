# "47.50" becomes 47.5 in one record.
in: 1
change: r["amount"] = float(r["amount"])
expect: [breaking type_changed amount]
detail: {expected_type: string, observed_type: number, decimals: 2}

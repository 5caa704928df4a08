# Old and new sizes overlap.
change: r["amount"] = str(round(float(r["amount"]) * 100))
expect: [breaking unit_changed amount]
detail: {factor: 100}

# Every record has the same value.
change: r["amount"] = "19.99"
expect: [breaking stuck amount]

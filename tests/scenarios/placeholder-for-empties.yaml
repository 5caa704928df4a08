change: r["discount"] = r["discount"] or -1
expect: [breaking placeholder discount]
detail: {value: "-1", were_empty: true}

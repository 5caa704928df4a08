change: r["note"] = r["note"][:16]
expect: [breaking precision_lost note]
detail: {length: 16}

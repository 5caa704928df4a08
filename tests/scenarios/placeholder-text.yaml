change: r["user"]["country"] = "undefined"
in: 0.2
expect: [breaking placeholder user.country]
detail: {value: undefined}

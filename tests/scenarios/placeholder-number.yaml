# A sensor's word for no reading.
change: r["weight"] = -999
in: 0.05
expect: [breaking placeholder weight]
detail: {value: "-999"}

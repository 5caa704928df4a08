# One finding, though two rates moved.
format: csv
change: r["discount"] = r["discount"] or 0
expect: [breaking went_zero discount]
detail: {were_empty: true}

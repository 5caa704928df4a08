# As after a trip through a spreadsheet.
format: csv
change: r["zip"] = int(r["zip"])
expect: [breaking format_changed zip]

# Categories come with their mapping.
change: r["status"] = r["status"].upper()
expect: [breaking format_changed status]
detail: {format: case, mapping: {PAID: paid, OPEN: open, REFUNDED: refunded}}

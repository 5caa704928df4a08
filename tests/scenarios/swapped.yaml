# A finding for each field.
change: r["qty"], r["weight"] = r["weight"], r["qty"]
expect: [breaking fields_swapped qty, breaking fields_swapped weight]

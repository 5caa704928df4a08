# Ids lose their hyphen.
change: r["order_id"] = r["order_id"].replace("-", "")
expect: [breaking format_changed order_id]

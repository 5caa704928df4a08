# Both changes are named.
format: csv
change: r["Created At"] = r.pop("created_at")[:10].replace("-", "/")
expect: [breaking field_renamed created_at -> Created At, breaking format_changed created_at -> Created At]

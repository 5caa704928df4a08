# The order of day and month is settled by the dates before.
history: 32
change: |
  t = r["created_at"]
  r["created_at"] = f"{t[8:10]}/{t[5:7]}/{t[:4]} {t[11:16]}"
expect: [breaking format_changed created_at]
detail: {expected_format: "%Y-%m-%dT%H:%M:%SZ", observed_format: "%d/%m/%Y %H:%M"}

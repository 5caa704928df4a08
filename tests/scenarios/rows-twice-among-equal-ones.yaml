# Rows are often equal by chance here, but never all in pairs.
always: |
  kept = {"qty": r["qty"], "code": r["category_code"], "country": r["user"]["country"]}
  r.clear()
  r.update(kept)
batch: rows += rows
expect: [breaking duplicates]
stream: []  # A stream may deliver a record twice.

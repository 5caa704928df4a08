# The new parent object gets no finding of its own.
in: 0.2
change: |
  r["category"] = {"code": r.pop("category_code")}
expect: [breaking field_renamed category_code -> category.code]

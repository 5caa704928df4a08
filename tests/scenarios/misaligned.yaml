# One column was sorted by itself.
always: r["department"] = "D" + str(int(r["category_code"][1:]) % 5)
batch: |
  column = [r["department"] for r in rows]
  for r, other in zip(rows, column[1:] + column[:1]): r["department"] = other
expect: [breaking rule_violated department]

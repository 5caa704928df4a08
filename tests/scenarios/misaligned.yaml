# One column has slipped by a row. A third field says which of the two it is.
always: |
  r["department"] = "D" + str(int(r["category_code"][1:]) % 5)
  r["category_name"] = "Aisle " + r["category_code"][1:]
batch: |
  column = [r["department"] for r in rows]
  for r, other in zip(rows, column[1:] + column[:1]): r["department"] = other
expect: [breaking rule_violated department]

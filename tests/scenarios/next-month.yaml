history: 26
always: r["month"] = {"01":"January", "02":"February"}[r["created_at"][5:7]]
expect: []

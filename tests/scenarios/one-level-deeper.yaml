# The finding says where the values went.
change: |
  r["amount"] = {"value": r["amount"]}
expect: [breaking shape_changed amount -> amount.value]

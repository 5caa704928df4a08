# Ids that were unique now repeat.
change: |
  r["order_id"] = f"o-{rng.randrange(20) * 7919 + 10**6:08}"
expect: [breaking duplicates order_id]
stream: []  # A stream may deliver a record twice.

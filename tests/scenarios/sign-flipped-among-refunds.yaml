# Its median swings from day to day, and still is no temperature.
always: |
  size = rng.choice([[1, 2, 3], [1, 2, 6, 12], [1, 6, 6, 12, 24]][r["ts"] // 86400 % 3])
  r["qty"] = -size if rng.random() < 0.03 else size
change: r["qty"] = -r["qty"]
expect: [breaking unit_changed qty]

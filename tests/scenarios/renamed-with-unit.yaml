# The new name says what else changed.
change: r["ts_ms"] = r.pop("ts") * 1000
expect: [breaking field_renamed ts -> ts_ms, breaking unit_changed ts -> ts_ms]

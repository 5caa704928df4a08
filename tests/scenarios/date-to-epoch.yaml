# Named as a time format, which a repair can undo.
change: r["created_at"] = r["ts"]
expect: [breaking format_changed created_at]
detail: {observed_format: epoch_s}

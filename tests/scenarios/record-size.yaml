# Records grow though no field looks new.
change: r["note"] *= 40
expect: [warning size_changed]

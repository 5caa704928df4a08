# Volume only warns.
batch: rows[:] = rows[::2]
expect: [warning volume_changed]

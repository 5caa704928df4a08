# Named as copies, not as volume.
batch: rows += rows
expect: [breaking duplicates]
stream: []  # A stream may deliver a record twice.

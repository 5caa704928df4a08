# Named as copies, not as volume.
batch: rows += rows
expect: [breaking duplicates]

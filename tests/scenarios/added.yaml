# A new field harms nobody.
change: r["gift"] = True
expect: [info field_added gift]

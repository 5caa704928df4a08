# The 5th of February as the 2nd of May.
history: 30
change: r["created_at"] = "{0}-{2}-{1}".format(*r["created_at"][:10].split("-")) + r["created_at"][10:]
expect: [breaking format_changed created_at]

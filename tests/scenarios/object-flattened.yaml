# The object that is left behind gets no finding.
change: u = r.pop("user"); r["user_id"] = u["id"]; r["user_country"] = u["country"]
expect: [breaking field_renamed user.id -> user_id, breaking field_renamed user.country -> user_country]

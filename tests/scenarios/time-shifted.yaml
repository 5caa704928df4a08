# Orders come by day, and the clock now says five hours earlier.
always: r["created_at"] = f"{r['created_at'][:11]}{int(rng.triangular(8, 19)):02}{r['created_at'][13:]}"
change: r["created_at"] = f"{r['created_at'][:11]}{int(r['created_at'][11:13]) - 5:02}{r['created_at'][13:]}"
expect: [breaking time_shifted created_at]
stream: []  # There it shows against the time of arrival, and these days are pushed all at once.

find_package(date REQUIRED)
pkg_check_modules(ICAL REQUIRED libical)

# Only the core library: pkg-config names two more.
weir_folder(HOT LINK date::date-tz ical)

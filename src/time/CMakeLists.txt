find_package(date REQUIRED)

weir_folder(HOT LINK date::date-tz)

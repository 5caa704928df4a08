find_package(SQLite3 REQUIRED)

weir_folder(LINK SQLite::SQLite3)

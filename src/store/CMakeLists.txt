find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)

weir_folder(LINK PostgreSQL::PostgreSQL SQLite::SQLite3)

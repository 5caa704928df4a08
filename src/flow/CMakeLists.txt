find_package(PostgreSQL REQUIRED)

weir_folder(LINK PostgreSQL::PostgreSQL)

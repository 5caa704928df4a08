find_package(SQLite3 REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)
weir_folder(HOT LINK SQLite::SQLite3 PkgConfig::RE2)

find_package(ZLIB REQUIRED)
find_package(Snappy REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)

weir_folder(HOT LINK ZLIB::ZLIB PkgConfig::ZSTD Snappy::snappy)

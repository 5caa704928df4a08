find_package(ZLIB REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)

weir_folder(HOT LINK ZLIB::ZLIB PkgConfig::ZSTD)

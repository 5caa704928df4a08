find_package(ZLIB REQUIRED)
find_package(Snappy REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)

weir_folder(HOT LINK ZLIB::ZLIB PkgConfig::ZSTD Snappy::snappy)
target_compile_definitions(weir_record PRIVATE ZLIB_CONST)

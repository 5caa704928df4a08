find_package(ZLIB REQUIRED)
find_package(Snappy REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive libxml-2.0)

weir_folder(HOT LINK ZLIB::ZLIB PkgConfig::ZSTD Snappy::snappy PkgConfig::ARCHIVE weir_arrow)
target_compile_definitions(weir_record PRIVATE ZLIB_CONST)

# Arrow's headers are heavy, so the files that include them are joined apart from the rest.
file(GLOB all_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB arrow_sources CONFIGURE_DEPENDS arrow_*.cpp)
set_target_properties(weir_record PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${all_sources} PROPERTIES UNITY_GROUP rest)
set_source_files_properties(${arrow_sources} PROPERTIES UNITY_GROUP arrow)

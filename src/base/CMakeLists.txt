find_package(simdjson REQUIRED)
find_package(FastFloat REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

weir_folder(HOT
  LINK simdjson::simdjson FastFloat::fast_float OpenSSL::Crypto yaml-cpp PkgConfig::XXHASH
  ALONE json_parse.cpp setting.cpp)
set_source_files_properties(libraries.cpp PROPERTIES COMPILE_DEFINITIONS WEIR_LIBRARY_FOLDER="${WEIR_LIBRARY_FOLDER}")

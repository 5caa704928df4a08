find_package(Protobuf REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

weir_folder(LINK protobuf::libprotobuf PkgConfig::RE2 ALONE protobuf/load.cpp pattern.cpp)

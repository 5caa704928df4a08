find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
pkg_check_modules(RDKAFKA REQUIRED IMPORTED_TARGET rdkafka)
weir_folder(LINK CURL::libcurl OpenSSL::Crypto PkgConfig::RDKAFKA)

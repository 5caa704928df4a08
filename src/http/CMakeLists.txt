find_package(OpenSSL REQUIRED)
find_path(BEAST_INCLUDE_DIR boost/beast/http/basic_parser.hpp REQUIRED)

weir_folder(LINK OpenSSL::SSL ALONE request_parser.cpp)
target_include_directories(weir_http SYSTEM PRIVATE ${BEAST_INCLUDE_DIR})
include(console/embed.cmake)

# Debian 12 has no Apache Arrow, so its headers and libraries come from its makers' wheel.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scripts/python/arrow.txt)
execute_process(COMMAND ${CMAKE_SOURCE_DIR}/scripts/python-env arrow OUTPUT_VARIABLE arrow_environment
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(GLOB WEIR_ARROW_FOLDER ${arrow_environment}/lib/python3*/site-packages/pyarrow)
file(GLOB WEIR_ARROW_LIBRARIES ${WEIR_ARROW_FOLDER}/libarrow.so.* ${WEIR_ARROW_FOLDER}/libparquet.so.*)
file(GLOB WEIR_ARROW_NOTICES ${WEIR_ARROW_FOLDER}-*.dist-info/licenses/*.txt)

# libparquet exports a copy of OpenSSL. The system's is linked ahead of it, so that no call reaches the copy.
find_package(OpenSSL REQUIRED)
add_library(weir_arrow INTERFACE)
target_include_directories(weir_arrow SYSTEM INTERFACE ${WEIR_ARROW_FOLDER}/include)
target_link_libraries(weir_arrow INTERFACE ${OPENSSL_CRYPTO_LIBRARY} ${WEIR_ARROW_LIBRARIES})

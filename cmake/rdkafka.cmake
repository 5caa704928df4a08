set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scripts/librdkafka)
execute_process(COMMAND ${CMAKE_SOURCE_DIR}/scripts/librdkafka OUTPUT_VARIABLE WEIR_RDKAFKA_FOLDER
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
add_library(weir_rdkafka INTERFACE)
target_include_directories(weir_rdkafka SYSTEM INTERFACE ${WEIR_RDKAFKA_FOLDER}/include)
target_link_libraries(weir_rdkafka INTERFACE ${WEIR_RDKAFKA_FOLDER}/lib/librdkafka.so.1)

# ADBC's driver manager, whose wheel has its sources.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scripts/python/adbc.txt)
execute_process(COMMAND ${CMAKE_SOURCE_DIR}/scripts/python-env adbc OUTPUT_VARIABLE adbc_environment
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(GLOB adbc_folder ${adbc_environment}/lib/python3*/site-packages/adbc_driver_manager)
file(GLOB adbc_sources ${adbc_folder}/adbc_driver_manager*.cc)
file(GLOB WEIR_ADBC_NOTICES ${adbc_folder}-*.dist-info/licenses/*)
add_library(weir_adbc STATIC ${adbc_sources})
target_include_directories(weir_adbc SYSTEM PUBLIC ${adbc_folder})
target_compile_options(weir_adbc PRIVATE -w)
target_link_libraries(weir_adbc PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(weir_adbc PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

set(WEIR_LIBRARY_FOLDER ${CMAKE_BINARY_DIR}/lib)
add_custom_command(
  OUTPUT ${WEIR_LIBRARY_FOLDER}/python
  COMMAND ${CMAKE_SOURCE_DIR}/scripts/libraries ${WEIR_LIBRARY_FOLDER}
  DEPENDS scripts/libraries scripts/python/adbc.txt scripts/python/helpers.txt
  COMMENT "Fetching the drivers and the helpers' packages"
  USES_TERMINAL # Installing Node may ask for a password, and must not run beside the console's own install.
  VERBATIM)
add_custom_target(libraries DEPENDS ${WEIR_LIBRARY_FOLDER}/python)

# Python loads it, so it is never built with a sanitizer.
add_library(weir_stream MODULE python/native/stream.cpp)
target_include_directories(weir_stream SYSTEM PRIVATE ${WEIR_ARROW_FOLDER}/include)
target_compile_options(weir_stream PRIVATE -O1 -fno-sanitize=all)
target_link_options(weir_stream PRIVATE -fno-sanitize=all LINKER:--as-needed)
target_link_libraries(weir_stream PRIVATE ${WEIR_ARROW_LIBRARIES})
set_target_properties(weir_stream PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
add_dependencies(libraries weir_stream)

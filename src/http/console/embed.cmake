# Bundles web/ into a source file of weir_http, whenever something in web/ has changed.
set(web ${CMAKE_SOURCE_DIR}/web)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/console_files.cpp)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)

add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_SOURCE_DIR}/scripts/build-web ${embedded}
  DEPENDS ${web_sources} ${web}/build.js ${web}/tsconfig.json ${web}/package-lock.json
  COMMENT "Bundling the console"
  USES_TERMINAL # Installing Node may ask for a password.
  VERBATIM)
target_sources(weir_http PRIVATE ${embedded})
set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

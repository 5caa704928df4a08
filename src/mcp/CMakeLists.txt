weir_folder()
target_compile_definitions(weir_mcp PRIVATE WEIR_VERSION="${PROJECT_VERSION}")

find_package(CLI11 REQUIRED)

weir_folder(LINK CLI11::CLI11 ALONE main.cpp)
# CLI11 is slow to optimise and runs once.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS
                                                WEIR_VERSION="${PROJECT_VERSION}")

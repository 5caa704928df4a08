pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
weir_folder(HOT LINK PkgConfig::XXHASH ALONE profiler.cpp field_counter.cpp)

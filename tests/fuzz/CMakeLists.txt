file(GLOB target_sources CONFIGURE_DEPENDS targets/*.cpp)
add_library(weir_fuzz_targets OBJECT EXCLUDE_FROM_ALL ${target_sources})
target_link_libraries(weir_fuzz_targets PUBLIC weir_test_support)
weir_tune(weir_fuzz_targets OFF)
target_link_libraries(fuzz_test PRIVATE weir_fuzz_targets)

# Only the folders that hold parsers, so that scripts/fuzz builds little.
add_executable(weir_fuzz EXCLUDE_FROM_ALL driver.cpp ../support/simulated_disk.cpp)
target_include_directories(weir_fuzz PRIVATE ..)
target_sources(weir_fuzz PRIVATE $<TARGET_OBJECTS:weir_fuzz_targets>)
foreach(folder base net schema record expr profile detect repair log)
  target_link_libraries(weir_fuzz PRIVATE weir_${folder})
endforeach()
target_link_options(weir_fuzz PRIVATE -fsanitize=fuzzer)

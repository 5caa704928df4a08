cmake_minimum_required(VERSION 3.25)
project(weir VERSION 0.1.0 LANGUAGES C CXX)

option(WEIR_TESTS "Build the C++ tests" ON)
option(WEIR_DEV "Compile file by file, optimising only the per-record path" OFF)
set(WEIR_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

include(cmake/toolchain.cmake)
include(cmake/folder.cmake)
include(cmake/arrow.cmake)
include(cmake/rdkafka.cmake)
include(cmake/libraries.cmake)

# Folders in data order. Each may include only those before it; scripts/check-layers reads this list.
set(WEIR_FOLDERS
    base time net store schema record expr profile table detect repair lineage
    config control cluster log incident view contain ingest inspect deliver recover sources sinks
    upkeep report outbound service mcp http cli)

foreach(folder IN LISTS WEIR_FOLDERS)
  if(EXISTS ${CMAKE_SOURCE_DIR}/src/${folder}/CMakeLists.txt)
    add_subdirectory(src/${folder})
  endif()
endforeach()

get_property(weir_libraries GLOBAL PROPERTY WEIR_LIBRARIES)
# Declared in every build, so that clang-tidy has a compile command for it.
add_library(weir_c11_threads OBJECT EXCLUDE_FROM_ALL tests/tsan/c11_threads.cpp)
if(WEIR_SANITIZE STREQUAL thread)
  list(APPEND weir_libraries weir_c11_threads)
endif()
add_executable(weir src/main.cpp)
target_link_libraries(weir PRIVATE ${weir_libraries})
include(packaging/install.cmake)

if(WEIR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

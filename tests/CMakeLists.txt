find_package(GTest REQUIRED)
find_package(SQLite3 REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

# One test program a folder of tests/unit, so that a change relinks and reruns little.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(weir_test_support OBJECT ${support_sources})
target_include_directories(weir_test_support PUBLIC ${CMAKE_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weir_test_support PUBLIC GTest::gtest fmt::fmt SQLite::SQLite3)
weir_tune(weir_test_support OFF)

add_custom_target(unit_tests)
file(GLOB suites CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(suite IN LISTS suites)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/${suite}/*.cpp)
  add_executable(${suite}_test EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${suite}_test PRIVATE ${weir_libraries} weir_test_support GTest::gmock
                                              GTest::gtest_main ${RAPIDCHECK})
  if(NOT WEIR_DEV)
    set_target_properties(${suite}_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 14)
  endif()
  add_dependencies(unit_tests ${suite}_test)
  # Tests find their data relative to the repository. The seed makes property tests repeatable.
  add_test(NAME ${suite} COMMAND ${suite}_test --gtest_brief=1 WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endforeach()

target_link_libraries(profile_test PRIVATE weir_arrow)

add_subdirectory(fuzz)

# Sets how a target is compiled. Code on the per-record path (HOT) gets full optimisation; the rest
# gets less, and sources are joined in groups, so that a first build on two cores takes minutes.
function(weir_tune target hot)
  if(hot AND NOT WEIR_SANITIZE)
    target_compile_options(${target} PRIVATE -O2)
  elseif(NOT WEIR_DEV)
    target_compile_options(${target} PRIVATE -O1)
  endif()
  if(NOT WEIR_DEV)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 50)
    # GCC takes a joined source for a header, and misreads std::optional below -O2.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage -Wno-maybe-uninitialized>)
  endif()
endfunction()

# weir_folder([HOT] [LINK library...] [ALONE file...])
#
# Compiles every .cpp file at or below the current folder. ALONE keeps a file that includes a heavy
# header out of the groups. Object libraries keep self-registering commands and operations linked in.
function(weir_folder)
  cmake_parse_arguments(ARG "HOT" "" "LINK;ALONE" ${ARGN})
  get_filename_component(name ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(weir_${name} OBJECT ${sources})
  target_include_directories(weir_${name} PUBLIC ${CMAKE_SOURCE_DIR}/src)
  target_link_libraries(weir_${name} PUBLIC fmt::fmt Threads::Threads PRIVATE ${ARG_LINK})
  set_source_files_properties(${ARG_ALONE} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  weir_tune(weir_${name} ${ARG_HOT})
  set_property(GLOBAL APPEND PROPERTY WEIR_LIBRARIES weir_${name})
endfunction()

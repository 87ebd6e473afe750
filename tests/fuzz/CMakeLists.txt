# Each fuzz_NAME.c is one libFuzzer target. It starts from the inputs in corpus/NAME/ and the words in
# fuzz_NAME.dict, and names further sources or libraries in fuzz_NAME.cmake; all three are optional.
add_custom_target(fuzzers)
file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS fuzz_targets)
  get_filename_component(name ${source} NAME_WE)
  if(REINDEXD_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    # Compiled in every test build, so that the compiler and clang-tidy see it.
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE reindexd_core)
  include(${name}.cmake OPTIONAL)
  add_dependencies(fuzzers ${name})
endforeach()

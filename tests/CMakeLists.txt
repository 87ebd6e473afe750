pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE reindexd_core PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

add_executable(judge_jobs tools/judge_jobs.c)
target_link_libraries(judge_jobs PRIVATE reindexd_core)

# Links the Painless plugin's code into a program.
add_library(painless_code INTERFACE)
target_sources(painless_code INTERFACE $<TARGET_OBJECTS:plugin_painless>)
target_include_directories(painless_code INTERFACE ${PROJECT_SOURCE_DIR}/plugins/builtin/painless)
target_link_libraries(painless_code INTERFACE $<TARGET_PROPERTY:plugin_painless,LINK_LIBRARIES>)

add_executable(painless_reference tools/painless_reference.c)
target_link_libraries(painless_reference PRIVATE painless_code)

file(GLOB fixture_plugins CONFIGURE_DEPENDS plugins/*.c)
foreach(source IN LISTS fixture_plugins)
  get_filename_component(name ${source} NAME_WE)
  add_library(fixture_${name} MODULE ${source})
  target_link_libraries(fixture_${name} PRIVATE reindexd_plugin_api)
  set_target_properties(fixture_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugins)
endforeach()

add_subdirectory(fuzz)

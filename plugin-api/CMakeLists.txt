add_library(reindexd_plugin_api INTERFACE)
target_include_directories(reindexd_plugin_api INTERFACE include)
install(DIRECTORY include/reindexd TYPE INCLUDE)

# Both files find the header from their own place, so an installation can be moved.
set(pkgconfig_dir ${CMAKE_INSTALL_DATADIR}/pkgconfig)
set(cmake_dir ${CMAKE_INSTALL_DATADIR}/cmake/reindexd)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX
  BASE_DIRECTORY ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig OUTPUT_VARIABLE prefix_from_pkgconfig)
configure_file(reindexd.pc.in reindexd.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/reindexd.pc DESTINATION ${pkgconfig_dir})

include(CMakePackageConfigHelpers)
configure_package_config_file(reindexd-config.cmake.in reindexd-config.cmake
  INSTALL_DESTINATION ${cmake_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(reindexd-config-version.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES
  ${CMAKE_CURRENT_BINARY_DIR}/reindexd-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/reindexd-config-version.cmake
  DESTINATION ${cmake_dir})

install(DIRECTORY example/ DESTINATION ${CMAKE_INSTALL_DATADIR}/reindexd/example-plugin USE_SOURCE_PERMISSIONS)

if(REINDEXD_TESTS)
  # So that the compiler's warnings and clang-tidy cover it.
  add_library(example_plugin OBJECT example/word_count.c)
  target_link_libraries(example_plugin PRIVATE reindexd_plugin_api)
endif()

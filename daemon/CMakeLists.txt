pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  jansson libcurl libcrypto libsystemd sqlite3 libxxhash libpcre2-8 icu-i18n icu-uc zlib libmicrohttpd)

# One archive holds every layer; each program takes from it only what it calls.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(reindexd_core STATIC ${sources})
target_include_directories(reindexd_core PUBLIC .)
target_compile_definitions(reindexd_core PUBLIC
  REINDEXD_VERSION="${PROJECT_VERSION}" REINDEXD_PRIVATE_DIR="${REINDEXD_PRIVATE_DIR}"
  PCRE2_CODE_UNIT_WIDTH=8)
target_link_libraries(reindexd_core PUBLIC
  reindexd_plugin_api PkgConfig::LIBRARIES Threads::Threads ${CMAKE_DL_LIBS} m)

function(add_program name folder destination)
  add_executable(${name} ${folder}/main.c)
  target_link_libraries(${name} PRIVATE reindexd_core)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${destination})
  install(TARGETS ${name} RUNTIME DESTINATION ${destination})
endfunction()

add_program(reindexd service bin)
add_program(reindexctl cli bin)
add_program(reindexd-worker worker ${REINDEXD_PRIVATE_DIR})

cmake_minimum_required(VERSION 3.22)
project(reindexd VERSION 0.1.0 LANGUAGES C)

option(REINDEXD_WERROR "Treat warnings as errors" OFF)
option(REINDEXD_TESTS "Build unit tests and fixture plugins" OFF)
set(REINDEXD_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat=2 -Wno-format-nonliteral -Wvla)
# The daemon and reindexctl stay small by not loading the libraries that only the worker calls.
add_link_options(LINKER:--as-needed LINKER:-z,relro,-z,now)
if(REINDEXD_WERROR)
  add_compile_options(-Werror)
endif()
if(REINDEXD_SANITIZE)
  add_compile_options(-fsanitize=${REINDEXD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${REINDEXD_SANITIZE})
endif()

# The build tree has the shape of an installation, so the programs find their parts the same way in both.
set(REINDEXD_PRIVATE_DIR lib/reindexd)
set(REINDEXD_PLUGIN_DIR ${REINDEXD_PRIVATE_DIR}/plugins)

add_subdirectory(plugin-api)
add_subdirectory(daemon)
add_subdirectory(plugins/builtin)
if(REINDEXD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

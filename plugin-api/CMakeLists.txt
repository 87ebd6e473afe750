add_library(reindexd_plugin_api INTERFACE)
target_include_directories(reindexd_plugin_api INTERFACE include)
install(DIRECTORY include/reindexd TYPE INCLUDE)

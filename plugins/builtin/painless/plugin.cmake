pkg_check_modules(PAINLESS REQUIRED icu-uc libcrypto)
target_link_libraries(plugin_painless PRIVATE ${PAINLESS_LINK_LIBRARIES} Threads::Threads m)
target_include_directories(plugin_painless PRIVATE ${PAINLESS_INCLUDE_DIRS})
# Java rounds after every operation, so a multiplication and an addition must not be fused.
target_compile_options(plugin_painless PRIVATE -ffp-contract=off)

pkg_check_modules(PAINLESS_LIBRARIES REQUIRED IMPORTED_TARGET icu-uc libcrypto)
target_link_libraries(plugin_painless PRIVATE PkgConfig::PAINLESS_LIBRARIES Threads::Threads m)
# Java rounds after every operation, so a multiplication and an addition must not be fused.
target_compile_options(plugin_painless PRIVATE -ffp-contract=off)

set(folder ${PROJECT_SOURCE_DIR}/plugins/builtin/price_split)
target_sources(fuzz_price PRIVATE ${folder}/price.c ${folder}/amount.c ${folder}/currency.c)
target_include_directories(fuzz_price PRIVATE ${folder})

cmake_minimum_required(VERSION 3.22)
project(word_count LANGUAGES C)

find_package(reindexd REQUIRED)
reindexd_add_plugin(word_count word_count.c)

enable_testing()
add_test(NAME word_count
  COMMAND sh ${PROJECT_SOURCE_DIR}/test/run.sh $<TARGET_FILE_DIR:word_count> ${REINDEXD_REINDEXCTL})

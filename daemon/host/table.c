#include "host/table.h"

#include <pthread.h>

static RxHost table = {.size = sizeof table};

static void fill_table(void) {
    table_add_context(&table);
    table_add_values(&table);
    table_add_containers(&table);
    table_add_assign(&table);
    table_add_metadata(&table);
    table_add_paths(&table);
    table_add_prepare(&table);
    table_add_mappings(&table);
    table_add_templates(&table);
    table_add_dates(&table);
    table_add_regex(&table);
    table_add_letter_case(&table);
    table_add_digests(&table);
    table_add_fields(&table);
    table_add_text(&table);
    table_add_types(&table);
    table_add_concealed(&table);
}

const RxHost *host_table(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    return &table;
}

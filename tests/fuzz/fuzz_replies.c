/* Whatever a server or a gateway sends, the readers of bulk replies, errors and search pages stay in bounds
 * and keep their promises. */
#include "fuzz.h"

#include "endpoints/bulk_reply.h"
#include "endpoints/search_page.h"

#define MAX_ITEMS 3

static void read_as_bulk(Slice reply, Arena *arena) {
    BulkResult results[MAX_ITEMS];
    size_t fitting = 0;
    for (size_t count = 1; count <= MAX_ITEMS; count++) {
        if (bulk_reply_parse(reply, arena, results, count) < 0)
            continue;
        fitting++;
        for (size_t i = 0; i < count; i++) {
            if (bulk_result_verdict(&results[i]) == VERDICT_DONE) {
                require(results[i].status < 300 || results[i].status == 404);
                continue;
            }
            Failure failure = bulk_result_failure(&results[i], arena);
            require(strlen(failure.reason) > 0 && !strpbrk(failure.type, " \n\"[]"));
        }
    }
    require(fitting <= 1);
}

static void read_as_page(Slice reply, PageOrder order) {
    _cleanup_(batch_done) Batch batch = {0};
    SearchPage page;
    Error error;
    buffer_append(&batch.input, reply);
    if (search_page_read(&batch, order, &page, &error) < 0)
        require(batch.count == 0);
    for (const Hit *hit = batch.hits; batch.count > 0 && hit < batch.hits + batch.count; hit++) {
        require(hit->from.id.data && hit->from.index.data);
        require(hit->source.data || hit->outcome == OUTCOME_REJECTED);
        require(order == ORDER_ANY || (hit->position >= 0 && hit->ordinal >= 0));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Slice reply = {(const char *)data, size};
    _cleanup_(arena_done) Arena arena = {0};
    read_as_bulk(reply, &arena);
    ServerError error = server_error_of_reply(reply, &arena);
    require(!server_error_is_disk_full(&error) || error.type.size > 0);
    for (PageOrder order = ORDER_ANY; order <= ORDER_STORED; order++)
        read_as_page(reply, order);
    return 0;
}

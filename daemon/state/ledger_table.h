/* What the two halves of the ledger share about its table. */
#pragma once

#include "state/database.h"
#include "state/ledger.h"

#define LEDGER_ADDRESS "to_index, to_type, to_id, to_routing"

/* Copies LEDGER_ADDRESS, from this column on, into the arena. */
Address ledger_keep_address(const DbRows *rows, int column, Arena *arena);

/* What the index on destinations holds for an address. */
int64_t ledger_address_key(const Ledger *ledger, const Address *address);

/* Indexes are made when first needed: sorting once is far cheaper than keeping them up during a copy. */
void ledger_index_sources(Ledger *ledger);
void ledger_index_destinations(Ledger *ledger);

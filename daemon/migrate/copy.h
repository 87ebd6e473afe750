/* The passes that bring documents across: the copy itself, and the replay of its rejects. */
#pragma once

#include "migrate/migration.h"

/* Readies the books for passes, with a ledger if the job needs one. Call it once, when connected. */
int copy_open_books(Migration *migration, Error *error);

/* Goes on from the checkpoint to the end of the source. */
int copy_documents(Migration *migration, Error *error);

/* Reads the rejected documents from the source again and retries them. */
int copy_rejects(Migration *migration, Error *error);

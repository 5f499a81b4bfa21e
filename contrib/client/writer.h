/* Writes a load's rows. Each batch is a transaction, so a kill loses only the last second's work.
 */
#pragma once

#include "models.h"

typedef struct Writer {
    const Models *models;
    char *copy_target;
    Batch batch;
    double last_sent;
    int64_t last_id; /* for a table that does not number its own rows */
    int64_t added, updated;
} Writer;

Writer writer_open(const Models *models);

/* A row with an id is updated in place, so that the user's own columns and references stay. */
void writer_put(Writer *writer, const Value row[COLUMNS]);

void writer_close(Writer *writer);

/* The one connection. An error from it ends the program, unless it is about one row. */
#pragma once

#include <libpq-fe.h>
#include <stdint.h>

#include "options.h"
#include "support.h"

/* Also puts the extension on the search path. Loading creates it, if it is missing. */
void database_open(const Options *options);
void database_close(void);

/* What a bytea holds, less room for the rest of a row. */
#define MOST_BYTEA (((size_t)1 << 30) - ((size_t)4 << 20))

/* A parameter, or a field for COPY. */
typedef struct Value {
    const void *data; /* NULL for NULL */
    size_t size;
    bool is_binary;
} Value;

static inline Value text_value(const char *text)
{
    return (Value){text, text ? strlen(text) : 0, false};
}

static inline Value binary_value(const void *data, size_t size)
{
    return (Value){data, size, true};
}

typedef struct Parameters {
    int count;
    Value values[12];
} Parameters;

#define NONE ((Parameters){0})
#define WITH(...) ((Parameters){COUNT_OF(((Value[]){__VA_ARGS__})), {__VA_ARGS__}})

/*
 * The statement is a printf pattern, for SQL of our own and quoted names. All else is a parameter.
 * The caller clears the results, and frees the string of select_text(), which is NULL if there is
 * no row or no value.
 */
PRINTF(2) PGresult *select_rows(Parameters parameters, const char *pattern, ...);
PRINTF(2) PGresult *select_binary(Parameters parameters, const char *pattern, ...);
PRINTF(2) char *select_text(Parameters parameters, const char *pattern, ...);
PRINTF(2) int64_t select_number(Parameters parameters, const char *pattern, ...);

/* Returns how many rows it touched. */
PRINTF(2) int64_t execute(Parameters parameters, const char *pattern, ...);

/* Returns why the table refused the row, for the caller to free, or NULL if it took it. */
PRINTF(2) char *write_row(Parameters parameters, const char *pattern, ...);

/* NULL for NULL. */
const char *cell(const PGresult *rows, int row, const char *column);
Value binary_cell(const PGresult *rows, int row, const char *column);

/* Rows in the binary format of COPY, gathered until they are sent. Zero-initialise. */
typedef struct Batch {
    Buffer buffer;
    size_t size;
} Batch;

void batch_add(Batch *batch, const Value *fields, int count);

/* `target` is a table with its list of columns. The batch is then empty. */
void batch_send(Batch *batch, const char *target);

/* The same, but an error gives false. Then none of the rows is written. */
bool batch_try(Batch *batch, const char *target);

/* Whether the database can hold any character. */
bool database_is_unicode(void);

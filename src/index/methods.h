/* What an operator class adds to the shared pages, builds, scans and vacuum. */
#pragma once

#include "access/genam.h"
#include "access/skey.h"

#include "index/queue.h"
#include "index/roster.h"

#define MAX_STRATEGIES 2

/* The support function that returns the methods. */
#define METHODS_PROCEDURE 1

/* Values and queries arrive detoasted, and are never null. */
typedef struct IndexMethods {
    PGFunction operators[MAX_STRATEGIES]; /* those whose results the index reproduces */

    /* What the value must share with all others in its index. Never all zeros. */
    Identity (*identify)(Datum value);

    /* Raises an error unless the index can take a value of this identity. */
    void (*require_match)(Relation index, const Identity *held, const Identity *offered);

    /* Ends with nothing left uncommitted, except in a build, which calls finish_build() last. */
    void (*add_row)(Writer *writer, ItemPointer tid, Datum value);
    void (*finish_build)(Writer *writer);

    /* Reclaims what vacuum has freed. This and finish_build may be NULL. */
    void (*tidy)(Relation index);

    /* A search, by the first of the keys. All its calls are made in one memory context. */
    void *(*begin)(Relation index, const Meta *meta, const ScanKeyData *keys, int key_count);
    bool (*peek)(void *search, Candidate *nearest);
    void (*advance)(void *search);
    double (*distance)(void *search, uint32 row, int key);
    bool (*find_tid)(void *search, uint32 row, ItemPointer tid); /* false if the row has gone */
} IndexMethods;

static inline const IndexMethods *index_methods(Relation index)
{
    return (IndexMethods *)DatumGetPointer(
        FunctionCall1(index_getprocinfo(index, 1, METHODS_PROCEDURE), PointerGetDatum(NULL)));
}

static inline bool identities_equal(const Identity *a, const Identity *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static inline bool identity_is_set(const Identity *identity)
{
    return !identities_equal(identity, &(Identity){0});
}

/*
 * A shelf holds a record of one size for each slot of a roster page, in the blocks that follow it.
 */
#pragma once

#include "index/roster.h"

typedef struct Shelf {
    int first_block; /* counted from the roster page */
    int record_bytes;
    int per_block; /* 0 if records run on from block to block */
} Shelf;

/* Lays out a shelf after the first `*blocks` blocks, and adds its own to that count. */
Shelf shelf_add(int *blocks, int slots, int record_bytes);

BlockNumber shelf_last_block(const Shelf *shelf, Slot slot);

/* Adds the record to the writer's current change. */
void shelf_write(Writer *writer, const Shelf *shelf, Slot slot, const void *record);

/* Runs with a page locked. The record is valid only during the call. */
typedef void (*RecordVisitor)(int i, const void *record, void *state);

/* Visits the record of each slot in turn. */
void shelf_read(Relation index, const Shelf *shelf, const Slot *slots, int count,
                RecordVisitor visit, void *state);

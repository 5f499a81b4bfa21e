/*
 * Roster pages list the heap rows in the index, each in a slot that it keeps for life. The rest of
 * a page, and the blocks claimed with it, are for whatever the slots' owner stores about them.
 */
#pragma once

#include "storage/itemptr.h"

#include "index/storage.h"

/* Fits between the page header and the content. */
typedef struct RosterHeader {
    BlockNumber next;
    uint16 capacity, used;
} RosterHeader;

typedef struct Slot {
    BlockNumber page;
    int number;
} Slot;

static inline RosterHeader *roster_header(Page page)
{
    return (RosterHeader *)PageGetContents(page);
}

/* At the end of the page. A free slot's TID is invalid. */
static inline ItemPointerData *roster_tids(Page page)
{
    return (ItemPointerData *)((char *)page + BLCKSZ) - roster_header(page)->capacity;
}

/*
 * Finds the first free slot. If there is none, adds a page of `capacity` slots, and claims `blocks`
 * blocks for it, its own included. Call it with no change under way.
 */
Slot roster_find_slot(Writer *writer, RosterId id, int capacity, BlockNumber blocks);

/* Adds the row to the current change, and returns the page for editing. This makes it findable. */
Page roster_fill_slot(Writer *writer, Slot slot, ItemPointer tid);

/*
 * Copies a page's rows, of which there are at most ROSTER_MAX_CAPACITY, and moves to the next page.
 * Either array may be NULL. `serials` is for pages whose content is a number for each slot.
 */
int roster_read_page(Relation index, BlockNumber *block, ItemPointerData *tids, uint64 *serials);

#define ROSTER_MAX_CAPACITY ((int)(CONTENT_BYTES / sizeof(ItemPointerData)))

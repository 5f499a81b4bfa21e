#include "postgres.h"

#include "miscadmin.h"

#include "index/descriptor/shelf.h"

/*
 * Reading waits on memory, so records are fetched this many ahead, up to this many bytes of each.
 */
#define LOOKAHEAD 4
#define PREFETCH_BYTES 1024

typedef struct Place {
    BlockNumber block;
    int offset; /* in the content */
} Place;

static Place place_of(const Shelf *shelf, Slot slot)
{
    BlockNumber first = slot.page + (BlockNumber)shelf->first_block;
    int start = slot.number * shelf->record_bytes;

    if (shelf->per_block)
        return (Place){first + (BlockNumber)(slot.number / shelf->per_block),
                       slot.number % shelf->per_block * shelf->record_bytes};
    return (Place){first + (BlockNumber)(start / CONTENT_BYTES), start % CONTENT_BYTES};
}

/*
 * A record that spans blocks must be copied to be read, so none does unless that saves much room.
 */
Shelf shelf_add(int *blocks, int slots, int record_bytes)
{
    Shelf shelf = {*blocks, record_bytes, CONTENT_BYTES / record_bytes};

    if (CONTENT_BYTES % record_bytes > CONTENT_BYTES / 6)
        shelf.per_block = 0;

    Place last = place_of(&shelf, (Slot){0, slots - 1});

    *blocks = (int)last.block + (last.offset + record_bytes - 1) / CONTENT_BYTES + 1;
    return shelf;
}

void shelf_write(Writer *writer, const Shelf *shelf, Slot slot, const void *record)
{
    Place place = place_of(shelf, slot);

    for (int done = 0; done < shelf->record_bytes; place = (Place){place.block + 1, 0}) {
        int size = Min(shelf->record_bytes - done, CONTENT_BYTES - place.offset);
        Page page = writer_edit(writer, place.block, (size_t)place.offset + (size_t)size);

        memcpy(page_content(page) + place.offset, (const char *)record + done, (size_t)size);
        done += size;
    }
}

/* A record on its way from memory. Neighbours on one page share a pin, which the last gives up. */
typedef struct Pending {
    Place place;
    Buffer buffer;
    bool is_last_on_page;
} Pending;

static const char *start_of(const Pending *pending)
{
    return page_content(BufferGetPage(pending->buffer)) + pending->place.offset;
}

static void request(Relation index, const Shelf *shelf, Slot slot, Pending *previous, Pending *next)
{
    *next = (Pending){.place = place_of(shelf, slot), .is_last_on_page = true};
    if (previous && previous->place.block == next->place.block) {
        previous->is_last_on_page = false;
        next->buffer = previous->buffer;
    } else {
        next->buffer = pin_page(index, next->place.block);
    }
    for (int at = 0; at < Min(shelf->record_bytes, PREFETCH_BYTES); at += 64)
        __builtin_prefetch(start_of(next) + at);
}

static void gather(Relation index, const Shelf *shelf, const Pending *pending, char *record)
{
    int done = CONTENT_BYTES - pending->place.offset;

    LockBuffer(pending->buffer, BUFFER_LOCK_SHARE);
    memcpy(record, start_of(pending), (size_t)done);
    LockBuffer(pending->buffer, BUFFER_LOCK_UNLOCK);
    for (BlockNumber block = pending->place.block + 1; done < shelf->record_bytes; block++) {
        Buffer buffer = read_shared(index, block);
        int size = Min(shelf->record_bytes - done, CONTENT_BYTES);

        memcpy(record + done, page_content(BufferGetPage(buffer)), (size_t)size);
        UnlockReleaseBuffer(buffer);
        done += size;
    }
}

void shelf_read(Relation index, const Shelf *shelf, const Slot *slots, int count,
                RecordVisitor visit, void *state)
{
    char *whole = shelf->per_block ? NULL : palloc((size_t)shelf->record_bytes);
    Pending ring[LOOKAHEAD];

    for (int i = 0, requested = 0; i < count; i++) {
        const Pending *pending = &ring[i % LOOKAHEAD];

        CHECK_FOR_INTERRUPTS();
        for (; requested < Min(count, i + LOOKAHEAD); requested++)
            request(index, shelf, slots[requested],
                    requested ? &ring[(requested - 1) % LOOKAHEAD] : NULL,
                    &ring[requested % LOOKAHEAD]);
        if (whole && pending->place.offset + shelf->record_bytes > CONTENT_BYTES) {
            gather(index, shelf, pending, whole);
            visit(i, whole, state);
        } else {
            LockBuffer(pending->buffer, BUFFER_LOCK_SHARE);
            visit(i, start_of(pending), state);
            LockBuffer(pending->buffer, BUFFER_LOCK_UNLOCK);
        }
        if (pending->is_last_on_page)
            ReleaseBuffer(pending->buffer);
    }
    if (whole)
        pfree(whole);
}

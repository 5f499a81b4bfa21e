#include "postgres.h"

#include "index/descriptor/shelf.h"
#include "index/stream.h"

/* The CPU's own prefetcher takes over after this much of a record. */
#define PREFETCH_BYTES 2048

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

BlockNumber shelf_last_block(const Shelf *shelf, Slot slot)
{
    Place place = place_of(shelf, slot);

    return place.block + (BlockNumber)((place.offset + shelf->record_bytes - 1) / CONTENT_BYTES);
}

/*
 * A record that spans blocks must be copied to be read, so none does unless that saves much room.
 */
Shelf shelf_add(int *blocks, int slots, int record_bytes)
{
    Shelf shelf = {*blocks, record_bytes};

    if (record_bytes == 0)
        return shelf;
    if (CONTENT_BYTES % record_bytes <= CONTENT_BYTES / 6)
        shelf.per_block = CONTENT_BYTES / record_bytes;
    *blocks = (int)shelf_last_block(&shelf, (Slot){0, slots - 1}) + 1;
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

typedef struct Records {
    const Shelf *shelf;
    const Slot *slots;
} Records;

static Wanted wanted_record(const void *list, int i)
{
    const Records *records = list;
    Place place = place_of(records->shelf, records->slots[i]);
    int size = Min(Min(records->shelf->record_bytes, PREFETCH_BYTES), CONTENT_BYTES - place.offset);

    return (Wanted){place.block, {{CONTENT_OFFSET + place.offset, size}}};
}

/* Copies a record that runs on from the page that is given, which this releases. */
static void gather(Relation index, const Shelf *shelf, Buffer buffer, Place place, char *record)
{
    for (int done = 0; done < shelf->record_bytes; place = (Place){place.block + 1, 0}) {
        int size = Min(shelf->record_bytes - done, CONTENT_BYTES - place.offset);

        if (done > 0)
            buffer = read_shared(index, place.block);
        memcpy(record + done, page_content(BufferGetPage(buffer)) + place.offset, (size_t)size);
        UnlockReleaseBuffer(buffer);
        done += size;
    }
}

void shelf_read(Relation index, const Shelf *shelf, const Slot *slots, int count,
                RecordVisitor visit, void *state)
{
    char *whole = shelf->per_block ? NULL : palloc((size_t)shelf->record_bytes);
    Records records = {shelf, slots};
    PageStream stream = {index, wanted_record, &records, count};
    Buffer held = InvalidBuffer;

    for (int i = 0; i < count; i++) {
        Place place = place_of(shelf, slots[i]);
        Buffer buffer = stream_next(&stream, held);

        held = InvalidBuffer;
        if (whole && place.offset + shelf->record_bytes > CONTENT_BYTES) {
            gather(index, shelf, buffer, place, whole);
            visit(i, whole, state);
        } else {
            visit(i, page_content(BufferGetPage(buffer)) + place.offset, state);
            held = buffer;
        }
    }
    if (held != InvalidBuffer)
        UnlockReleaseBuffer(held);
    if (whole)
        pfree(whole);
}

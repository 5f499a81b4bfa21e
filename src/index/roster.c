#include "postgres.h"

#include "miscadmin.h"

#include "index/roster.h"

BlockNumber roster_add_page(Writer *writer, RosterId id, int capacity, BlockNumber blocks)
{
    Roster *roster = &writer->meta.rosters[id];
    BlockNumber block = writer->meta.next_block;

    writer_check_room(writer, block, blocks);
    *roster_header(writer_replace(writer, block, CONTENT_BYTES)) =
        (RosterHeader){.next = InvalidBlockNumber, .capacity = (uint16)capacity};
    if (roster->pages++ == 0)
        roster->first = block;
    else
        roster_header(writer_edit(writer, roster->last, 0))->next = block;
    roster->last = block;
    roster->first_with_room = Min(roster->first_with_room, block);
    writer->meta.next_block += blocks;
    writer_save_meta(writer);
    writer_commit(writer);
    return block;
}

/* The first free slot, or the page's capacity. */
static int first_free(Page page)
{
    const RosterHeader *header = roster_header(page);
    int number = header->used == header->capacity ? header->capacity : 0;

    while (number < header->capacity && ItemPointerIsValid(&roster_tids(page)[number]))
        number++;
    return number;
}

Slot roster_find_slot(Writer *writer, RosterId id, int capacity, BlockNumber blocks)
{
    Roster *roster = &writer->meta.rosters[id];
    Slot slot = {roster->first_with_room, 0};

    while (slot.page != InvalidBlockNumber) {
        Buffer buffer = read_shared(writer->index, slot.page);
        BlockNumber next = roster_header(BufferGetPage(buffer))->next;

        slot.number = first_free(BufferGetPage(buffer));
        UnlockReleaseBuffer(buffer);
        if (slot.number < capacity)
            break;
        slot = (Slot){next, 0};
        CHECK_FOR_INTERRUPTS();
    }
    if (slot.page == InvalidBlockNumber)
        slot.page = roster_add_page(writer, id, capacity, blocks);
    if (slot.page != roster->first_with_room) {
        roster->first_with_room = slot.page;
        writer_save_meta(writer);
        writer_commit(writer);
    }
    return slot;
}

Page roster_fill_slot(Writer *writer, Slot slot, ItemPointer tid)
{
    Page page = writer_edit(writer, slot.page, 0);

    roster_tids(page)[slot.number] = *tid;
    roster_header(page)->used++;
    return page;
}

void roster_free_slot(Writer *writer, RosterId id, Slot slot)
{
    Page page = writer_edit(writer, slot.page, 0);

    ItemPointerSetInvalid(&roster_tids(page)[slot.number]);
    roster_header(page)->used--;
    if (slot.page < writer->meta.rosters[id].first_with_room) {
        writer->meta.rosters[id].first_with_room = slot.page;
        writer_save_meta(writer);
    }
}

static Buffer read_page(Relation index, BlockNumber block, int slot)
{
    Buffer buffer = read_shared(index, block);
    int capacity = roster_header(BufferGetPage(buffer))->capacity;

    if (slot >= capacity || capacity > ROSTER_MAX_CAPACITY)
        raise_corrupt_index(index, psprintf("has an invalid page at block %u", block));
    return buffer;
}

int roster_read_page(Relation index, BlockNumber *block, RosterRow *rows, int *capacity)
{
    CHECK_FOR_INTERRUPTS();

    Buffer buffer = read_page(index, *block, 0);
    Page page = BufferGetPage(buffer);
    RosterHeader header = *roster_header(page);
    const uint64 *serials =
        header.capacity <= SERIALS_PER_PAGE ? (uint64 *)page_content(page) : NULL;
    int count = 0;

    for (int number = 0; rows && number < header.capacity; number++)
        if (ItemPointerIsValid(&roster_tids(page)[number]))
            rows[count++] = (RosterRow){
                {*block, number}, serials ? serials[number] : 0, roster_tids(page)[number]};
    UnlockReleaseBuffer(buffer);
    if (header.next <= *block)
        raise_corrupt_index(index, psprintf("has an invalid page at block %u", *block));
    *block = header.next;
    if (capacity)
        *capacity = header.capacity;
    return count;
}

bool roster_read_slot(Relation index, Slot slot, ItemPointer tid)
{
    Buffer buffer = read_page(index, slot.page, slot.number);

    *tid = roster_tids(BufferGetPage(buffer))[slot.number];
    UnlockReleaseBuffer(buffer);
    return ItemPointerIsValid(tid);
}

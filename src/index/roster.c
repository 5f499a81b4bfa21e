#include "postgres.h"

#include "miscadmin.h"

#include "index/roster.h"

static BlockNumber add_page(Writer *writer, Roster *roster, int capacity, BlockNumber blocks)
{
    BlockNumber block = writer->meta.next_block;

    writer_check_room(writer, block, blocks);
    *roster_header(writer_replace(writer, block, CONTENT_BYTES)) =
        (RosterHeader){.next = InvalidBlockNumber, .capacity = (uint16)capacity};
    if (roster->pages++ == 0)
        roster->first = block;
    else
        roster_header(writer_edit(writer, roster->last, 0))->next = block;
    roster->last = block;
    writer->meta.next_block += blocks;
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
        slot.page = add_page(writer, roster, capacity, blocks);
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

int roster_read_page(Relation index, BlockNumber *block, ItemPointerData *tids, uint64 *serials)
{
    CHECK_FOR_INTERRUPTS();

    Buffer buffer = read_shared(index, *block);
    Page page = BufferGetPage(buffer);
    int count = 0;

    for (int number = 0; tids && number < roster_header(page)->capacity; number++) {
        if (!ItemPointerIsValid(&roster_tids(page)[number]))
            continue;
        if (serials)
            serials[count] = ((uint64 *)page_content(page))[number];
        tids[count++] = roster_tids(page)[number];
    }
    *block = roster_header(page)->next;
    UnlockReleaseBuffer(buffer);
    return count;
}

/* Adding rows. An insert takes any free slot, and a build fills whole segments. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "index/descriptor/descriptor.h"
#include "index/descriptor/tree.h"
#include "value/descriptor.h"

void descriptor_insert(Writer *writer, ItemPointer tid, Datum value)
{
    const Descriptor *descriptor = (Descriptor *)DatumGetPointer(value);
    const SegmentShape *shape = segment_shape(&descriptor->recipe);
    Forms forms = forms_make(shape, descriptor->values);
    Slot slot = roster_find_slot(writer, ROSTER_VALUES, shape->rows, (BlockNumber)shape->blocks);
    Route route = tree_route(writer->index, shape, forms.coarse);

    tree_make_room(writer, shape, forms.coarse, &route);
    segment_write(writer, shape, slot, &forms);

    /* The roster and the tree change together, and last: a crash before leaves the slot free. */
    writer_reserve(writer, 3);
    tree_add(writer, shape, &route, forms.coarse, slot);
    roster_fill_slot(writer, slot, tid);
    writer_commit(writer);
}

typedef struct Batch {
    const SegmentShape *shape;
    MemoryContext context;
    int count;
    ItemPointerData tids[ROSTER_MAX_CAPACITY];
    Forms forms[ROSTER_MAX_CAPACITY];
} Batch;

/* Fewer would queue for the lock more often, and more would find their routes out of date. */
#define ROUTED_TOGETHER 32

static void add_to_tree(Writer *writer, const Batch *batch, BlockNumber page, int first, int end)
{
    Route routes[ROUTED_TOGETHER];

    for (int row = first; row < end; row++)
        routes[row - first] = tree_route(writer->index, batch->shape, batch->forms[row].coarse);
    writer_lock(writer);
    for (int row = first; row < end; row++) {
        const uint8_t *code = batch->forms[row].coarse;

        tree_make_room(writer, batch->shape, code, &routes[row - first]);
        tree_add(writer, batch->shape, &routes[row - first], code, (Slot){page, row});
        writer_commit(writer);
    }
    writer_unlock(writer);
}

/* Most of the work is done without the lock, so that the processes of a parallel build overlap. */
static void write_batch(Writer *writer, Batch *batch)
{
    const SegmentShape *shape = batch->shape;

    writer_lock(writer);

    Slot slot = {roster_add_page(writer, ROSTER_VALUES, shape->rows, (BlockNumber)shape->blocks),
                 0};

    for (; slot.number < batch->count; slot.number++)
        roster_fill_slot(writer, slot, &batch->tids[slot.number]);
    slot.number--;
    writer_extend(writer, shelf_last_block(&shape->values, slot));
    writer_unlock(writer);

    for (slot.number = 0; slot.number < batch->count; slot.number++)
        segment_write(writer, shape, slot, &batch->forms[slot.number]);
    writer_commit(writer);

    for (int first = 0; first < batch->count; first += ROUTED_TOGETHER)
        add_to_tree(writer, batch, slot.page, first, Min(first + ROUTED_TOGETHER, batch->count));
    batch->count = 0;
    MemoryContextReset(batch->context);
}

void descriptor_build_row(Writer *writer, ItemPointer tid, Datum value)
{
    const Descriptor *descriptor = (Descriptor *)DatumGetPointer(value);
    Batch *batch = writer->pending;

    if (batch == NULL) {
        batch = writer->pending = MemoryContextAllocZero(writer->context, sizeof *batch);
        batch->shape = segment_shape(&descriptor->recipe);
        /* With a first block that holds a whole batch, a reset returns nothing to the system. */
        batch->context =
            AllocSetContextCreate(writer->context, "shape index batch", SEGMENT_BYTES * 3 / 2,
                                  ALLOCSET_DEFAULT_INITSIZE, 1 << 20);
    }

    MemoryContext caller = MemoryContextSwitchTo(batch->context);

    batch->tids[batch->count] = *tid;
    batch->forms[batch->count++] = forms_make(batch->shape, descriptor->values);
    MemoryContextSwitchTo(caller);
    if (batch->count == batch->shape->rows)
        write_batch(writer, batch);
}

void descriptor_finish_build(Writer *writer)
{
    Batch *batch = writer->pending;

    if (batch == NULL)
        return;
    if (batch->count > 0)
        write_batch(writer, batch);
    MemoryContextDelete(batch->context);
    pfree(batch);
}

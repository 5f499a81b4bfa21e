#include "postgres.h"

#include "utils/memutils.h"

#include "index/descriptor/segment.h"

static void measure(const Recipe *recipe, SegmentShape *shape)
{
    /* The kernel reads on to the end of a vector after the last column. */
    const int overrun = SKETCH_STRIDE * POOL_GROUP;

    recipe_layout(recipe, &shape->layout);
    shape->coarse_bytes = sketch_bytes(&shape->layout, SKETCH_COARSE);
    shape->rows = (CONTENT_BYTES - overrun) / (shape->coarse_bytes + (int)sizeof(ItemPointerData));
    shape->blocks = 1;
    shape->fine = shelf_add(&shape->blocks, shape->rows, sketch_bytes(&shape->layout, SKETCH_FINE));
    shape->values =
        shelf_add(&shape->blocks, shape->rows, shape->layout.dimensions * (int)sizeof(uint16_t));
    shape->sketch_fingerprint = sketch_fingerprint(&shape->layout);
}

const SegmentShape *segment_shape(const Recipe *recipe)
{
    static struct Known {
        Recipe recipe;
        SegmentShape shape;
        struct Known *next;
    } * all;
    struct Known *known = all;

    while (known && !recipe_equal(&known->recipe, recipe))
        known = known->next;
    if (known == NULL) {
        known = MemoryContextAlloc(TopMemoryContext, sizeof *known);
        known->recipe = *recipe;
        measure(recipe, &known->shape);
        known->next = all;
        all = known;
    }
    return &known->shape;
}

void segment_add_row(Writer *writer, const SegmentShape *shape, ItemPointer tid,
                     const uint16_t *values)
{
    uint8_t *coarse = palloc((size_t)shape->coarse_bytes);
    uint8_t *fine = palloc((size_t)shape->fine.record_bytes);

    sketch_encode(&shape->layout, SKETCH_COARSE, values, coarse);
    sketch_encode(&shape->layout, SKETCH_FINE, values, fine);

    Slot slot = roster_find_slot(writer, ROSTER_VALUES, shape->rows, (BlockNumber)shape->blocks);

    /* The roster comes last: a crash before it leaves the slot free. */
    shelf_write(writer, &shape->fine, slot, fine);
    shelf_write(writer, &shape->values, slot, values);

    char *columns = page_content(roster_fill_slot(writer, slot, tid));

    for (int at = 0; at < shape->coarse_bytes; at += POOL_GROUP)
        memcpy(columns + at * shape->rows + slot.number * POOL_GROUP, coarse + at, POOL_GROUP);
    writer_commit(writer);
    pfree(coarse);
    pfree(fine);
}

#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "index/segment.h"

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

/* A record that spans blocks must be copied to be read, so none does unless that saves much room. */
static Shelf add_shelf(SegmentShape *shape, int record_bytes)
{
    Shelf shelf = {shape->blocks, record_bytes, CONTENT_BYTES / record_bytes};

    if (CONTENT_BYTES % record_bytes > CONTENT_BYTES / 6)
        shelf.per_block = 0;

    Place last = place_of(&shelf, (Slot){0, shape->rows - 1});

    shape->blocks = (int)last.block + (last.offset + record_bytes - 1) / CONTENT_BYTES + 1;
    return shelf;
}

static void measure(const Recipe *recipe, SegmentShape *shape)
{
    /* The kernel reads on to the end of a vector after the last column. */
    const int overrun = SKETCH_STRIDE * POOL_GROUP;

    recipe_layout(recipe, &shape->layout);
    shape->coarse_bytes = sketch_bytes(&shape->layout, SKETCH_COARSE);
    shape->rows = (CONTENT_BYTES - overrun) / (shape->coarse_bytes + (int)sizeof(ItemPointerData));
    shape->blocks = 1;
    shape->fine = add_shelf(shape, sketch_bytes(&shape->layout, SKETCH_FINE));
    shape->values = add_shelf(shape, shape->layout.dimensions * (int)sizeof(uint16_t));
    shape->sketch_fingerprint = sketch_fingerprint(&shape->layout);
}

const SegmentShape *segment_shape(const Recipe *recipe)
{
    static struct Known {
        Recipe recipe;
        SegmentShape shape;
        struct Known *next;
    } *all;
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

const SegmentShape *segment_shape_of(Relation index, const Meta *meta)
{
    Failure failure;
    const SegmentShape *shape =
        recipe_check(&meta->recipe, &failure) ? segment_shape(&meta->recipe) : NULL;

    if (shape == NULL || shape->sketch_fingerprint != meta->sketch_fingerprint)
        ereport(ERROR, (errcode(ERRCODE_INDEX_CORRUPTED),
                        errmsg("index \"%s\" holds codes that this release does not know",
                               RelationGetRelationName(index)),
                        errhint("Rebuild it with REINDEX.")));
    return shape;
}

static void shelf_write(Writer *writer, const Shelf *shelf, Slot slot, const void *record)
{
    Place place = place_of(shelf, slot);

    for (int done = 0; done < shelf->record_bytes; place = (Place){place.block + 1, 0}) {
        int size = Min(shelf->record_bytes - done, CONTENT_BYTES - place.offset);
        Page page = writer_edit(writer, place.block, (size_t)place.offset + (size_t)size);

        memcpy(page_content(page) + place.offset, (const char *)record + done, (size_t)size);
        done += size;
    }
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

void shelf_release(ShelfReader *reader)
{
    if (reader->buffer != InvalidBuffer)
        UnlockReleaseBuffer(reader->buffer);
    reader->buffer = InvalidBuffer;
}

static const char *content_of(ShelfReader *reader, BlockNumber block)
{
    if (reader->buffer == InvalidBuffer || reader->block != block) {
        shelf_release(reader);
        CHECK_FOR_INTERRUPTS();
        reader->buffer = read_shared(reader->index, block);
        reader->block = block;
    }
    return page_content(BufferGetPage(reader->buffer));
}

const void *shelf_read(ShelfReader *reader, const Shelf *shelf, Slot slot)
{
    Place place = place_of(shelf, slot);

    if (place.offset + shelf->record_bytes <= CONTENT_BYTES)
        return content_of(reader, place.block) + place.offset;
    for (int done = 0; done < shelf->record_bytes; place = (Place){place.block + 1, 0}) {
        int size = Min(shelf->record_bytes - done, CONTENT_BYTES - place.offset);

        memcpy(reader->scratch + done, content_of(reader, place.block) + place.offset, (size_t)size);
        done += size;
    }
    return reader->scratch;
}

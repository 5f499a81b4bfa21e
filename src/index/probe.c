#include "postgres.h"

#include "miscadmin.h"

#include "index/probe.h"

static Slot slot_of(const Probe *probe, uint32 row)
{
    uint32 rows = (uint32)probe->shape->rows;

    return (Slot){probe->segments[row / rows], (int)(row % rows)};
}

/* Returns the next segment. */
static BlockNumber bound_segment(Probe *probe, BlockNumber block, int32_t *bounds)
{
    Buffer buffer = read_shared(probe->reader.index, block);
    Page page = BufferGetPage(buffer);
    RosterHeader header = *roster_header(page);

    if (header.capacity != probe->shape->rows)
        ereport(ERROR, (errcode(ERRCODE_INDEX_CORRUPTED),
                        errmsg("index \"%s\" has an invalid page at block %u",
                               RelationGetRelationName(probe->reader.index), block),
                        errhint("Rebuild it with REINDEX.")));
    SIMD(sketch_bound_columns)
    (&probe->sketches[SKETCH_COARSE], (uint8_t *)page_content(page), header.capacity, bounds);
    for (int number = 0; header.used < header.capacity && number < header.capacity; number++)
        if (!ItemPointerIsValid(&roster_tids(page)[number]))
            bounds[number] = NO_BOUND;
    UnlockReleaseBuffer(buffer);
    return header.next;
}

void probe_begin(Probe *probe, Relation index, const Meta *meta, const Target *target)
{
    const SegmentShape *shape = segment_shape_of(index, meta);
    const Roster *roster = &meta->rosters[ROSTER_VALUES];
    size_t slots = (size_t)roster->pages * (size_t)shape->rows;

    if (slots > PG_INT32_MAX)
        ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                        errmsg("index \"%s\" has too many rows", RelationGetRelationName(index))));

    *probe = (Probe){
        .shape = shape,
        .reader = {.index = index, .scratch = palloc((size_t)shape->values.record_bytes)},
        .unit = sketch_unit(&target->metric),
        .segments = palloc_extended(roster->pages * sizeof(BlockNumber), MCXT_ALLOC_HUGE),
        .rows = (uint32)TYPEALIGN(16, slots + SKETCH_STRIDE)};
    probe->bounds = palloc_extended(probe->rows * sizeof(int32_t), MCXT_ALLOC_HUGE);
    for (SketchLevel level = 0; level < SKETCH_LEVELS; level++)
        probe->sketches[level] = sketch_probe(&target->metric, level, target->values,
                                              palloc(sketch_probe_space(&shape->layout, level)));

    /* Segments added since the metapage was read hold only rows that the snapshot cannot see. */
    BlockNumber block = roster->first;

    for (size_t i = 0; i < roster->pages; i++) {
        CHECK_FOR_INTERRUPTS();
        probe->segments[i] = block;
        block = bound_segment(probe, block, probe->bounds + i * (size_t)shape->rows);
    }
    while (slots < probe->rows)
        probe->bounds[slots++] = NO_BOUND;
}

void probe_fine_bounds(Probe *probe, const uint32 *rows, int count, int32_t *bounds)
{
    for (int i = 0; i < count; i++)
        bounds[i] = SIMD(sketch_bound)(
            &probe->sketches[SKETCH_FINE],
            shelf_read(&probe->reader, &probe->shape->fine, slot_of(probe, rows[i])));
}

double probe_distance(Probe *probe, uint32 row, const Target *target)
{
    return metric_distance(&target->metric,
                           shelf_read(&probe->reader, &probe->shape->values, slot_of(probe, row)),
                           target->values);
}

void probe_pause(Probe *probe)
{
    shelf_release(&probe->reader);
}

bool probe_tid(Probe *probe, uint32 row, ItemPointer tid)
{
    Slot slot = slot_of(probe, row);

    probe_pause(probe);

    Buffer buffer = read_shared(probe->reader.index, slot.page);

    *tid = roster_tids(BufferGetPage(buffer))[slot.number];
    UnlockReleaseBuffer(buffer);
    return ItemPointerIsValid(tid);
}

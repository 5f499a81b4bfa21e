#include "postgres.h"

#include "miscadmin.h"

#include "index/descriptor/probe.h"

static Slot slot_of(const Probe *probe, uint32 row)
{
    uint32 rows = (uint32)probe->shape->rows;

    return (Slot){probe->segments[row / rows], (int)(row % rows)};
}

/* Returns the next segment. */
static BlockNumber bound_segment(Probe *probe, BlockNumber block, int32_t *bounds)
{
    Buffer buffer = read_shared(probe->index, block);
    Page page = BufferGetPage(buffer);
    RosterHeader header = *roster_header(page);

    if (header.capacity != probe->shape->rows)
        raise_corrupt_index(probe->index, psprintf("has an invalid page at block %u", block));
    SIMD(sketch_bound_columns)
    (&probe->sketches[SKETCH_COARSE], (uint8_t *)page_content(page), header.capacity, bounds);
    for (int number = 0; header.used < header.capacity && number < header.capacity; number++)
        if (!ItemPointerIsValid(&roster_tids(page)[number]))
            bounds[number] = NO_BOUND;
    UnlockReleaseBuffer(buffer);
    return header.next;
}

void probe_begin(Probe *probe, Relation index, const Roster *roster, const Target *target)
{
    const SegmentShape *shape = segment_shape(&target->metric.recipe);
    size_t slots = (size_t)roster->pages * (size_t)shape->rows;

    if (slots > PG_INT32_MAX)
        ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                        errmsg("index \"%s\" has too many rows", RelationGetRelationName(index))));

    *probe =
        (Probe){.shape = shape,
                .index = index,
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

typedef struct Visit {
    const void *query;
    void *results;
} Visit;

static void visit_rows(const Probe *probe, const Shelf *shelf, const uint32 *rows, int count,
                       RecordVisitor visitor, Visit visit)
{
    Slot slots[PROBE_BATCH];

    for (int i = 0; i < count; i++)
        slots[i] = slot_of(probe, rows[i]);
    if (count > 0)
        shelf_read(probe->index, shelf, slots, count, visitor, &visit);
}

static void bound_code(int i, const void *code, void *state)
{
    const Visit *visit = state;

    ((int32_t *)visit->results)[i] = SIMD(sketch_bound)(visit->query, code);
}

void probe_fine_bounds(const Probe *probe, const uint32 *rows, int count, int32_t *bounds)
{
    visit_rows(probe, &probe->shape->fine, rows, count, bound_code,
               (Visit){&probe->sketches[SKETCH_FINE], bounds});
}

static void measure_values(int i, const void *values, void *state)
{
    const Visit *visit = state;
    const Target *target = visit->query;

    ((double *)visit->results)[i] = metric_distance(&target->metric, values, target->values);
}

void probe_distances(const Probe *probe, const Target *target, const uint32 *rows, int count,
                     double *distances)
{
    visit_rows(probe, &probe->shape->values, rows, count, measure_values,
               (Visit){target, distances});
}

bool probe_tid(const Probe *probe, uint32 row, ItemPointer tid)
{
    Slot slot = slot_of(probe, row);
    Buffer buffer = read_shared(probe->index, slot.page);

    *tid = roster_tids(BufferGetPage(buffer))[slot.number];
    UnlockReleaseBuffer(buffer);
    return ItemPointerIsValid(tid);
}

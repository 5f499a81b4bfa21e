#include "postgres.h"

#include "port/pg_bitutils.h"

#include "index/descriptor/leaf.h"
#include "index/descriptor/probe.h"

/* Fine codes are read in batches of about this many rows. */
#define BATCH 512

/* Of the leaves that a search is limited to, about this many share a parent. */
#define LEAVES_PER_PARENT 6
#define LEAST_PARENTS 16

void probe_begin(Probe *probe, Relation index, const Meta *meta, const SegmentShape *shape,
                 const Target *target)
{
    /* Segments added since the metapage was read hold only rows that the snapshot cannot see. */
    Slot end = {meta->rosters[ROSTER_VALUES].last, shape->rows};

    *probe = (Probe){.descent = {shape, index, &probe->sketches[SKETCH_COARSE], &probe->reach},
                     .reach = sketch_reach(&target->metric, &shape->metric),
                     .unit = sketch_unit(&target->metric),
                     .ordinals = slot_ordinal(shape, end),
                     .capacity = 2 * BATCH};

    size_t words = probe->ordinals / 64 + 1;

    probe->sighted = palloc_extended(2 * words * sizeof(uint64), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
    probe->queued = probe->sighted + words;
    probe->segments = palloc_extended(probe->ordinals / (size_t)shape->rows * sizeof(BlockNumber),
                                      MCXT_ALLOC_HUGE);
    probe->slots = palloc(probe->capacity * sizeof *probe->slots);
    probe->bounds = palloc(probe->capacity * sizeof *probe->bounds);
    for (SketchLevel level = 0; level <= (shape->fine.record_bytes > 0); level++)
        probe->sketches[level] =
            sketch_probe(&target->metric, level, target->values,
                         palloc(sketch_probe_space(&target->metric.layout, level)));
}

void probe_list_leaves(Probe *probe, int count)
{
    Descent *descent = &probe->descent;

    descent_free(descent);
    descent->leaf_width = count;
    descent->node_width = count == WHOLE_TREE ? count : LEAST_PARENTS + count / LEAVES_PER_PARENT;
    descent_run(descent);
}

static bool is_new(const Probe *probe, size_t ordinal)
{
    return ordinal < probe->ordinals && (probe->queued[ordinal / 64] >> ordinal % 64 & 1) == 0;
}

static int rows_within_reach(const Probe *probe, const TreeNode *leaf, float base, int32 limit)
{
    int each = shell_rows(leaf), rows = 0;

    for (int shell = 0; rows < leaf->header->count; shell++, rows += each)
        if (sketch_less_sum(&probe->reach, base, shell_radius(leaf, shell)) > limit)
            break;
    return Min(rows, leaf->header->count);
}

/* Takes in hand the leaf's new rows that are within the limit. Returns false if it is out of date.
 */
static bool read_leaf(Probe *probe, PageStream *stream, const Stop *stop, int32 limit)
{
    int32_t bounds[MAX_NODE_ENTRIES + 16], places[MAX_NODE_ENTRIES + 16];
    const SegmentShape *shape = probe->descent.shape;
    TreeNode leaf;

    if (probe->count + MAX_NODE_ENTRIES > probe->capacity) {
        probe->capacity *= 2;
        probe->slots = repalloc_huge(probe->slots, probe->capacity * sizeof *probe->slots);
        probe->bounds = repalloc_huge(probe->bounds, probe->capacity * sizeof *probe->bounds);
    }

    Buffer buffer = stream_next(stream, InvalidBuffer);
    bool is_current = node_open(shape, probe->descent.index, buffer, stop->link, 0, &leaf);
    int count = is_current ? rows_within_reach(probe, &leaf, stop->base, limit) : 0;

    SIMD(sketch_bound_blocks)(&probe->sketches[SKETCH_COARSE], leaf.codes, count, bounds);
    count = SIMD(bounds_within)(bounds, count, limit, places);
    for (int i = 0; i < count; i++) {
        probe->slots[probe->count] = node_slot(&leaf, places[i]);
        probe->bounds[probe->count] = bounds[places[i]];
        probe->count += is_new(probe, slot_ordinal(shape, probe->slots[probe->count]));
    }
    UnlockReleaseBuffer(buffer);
    return is_current;
}

typedef struct Visit {
    const void *query;
    void *results;
} Visit;

static void bound_code(int i, const void *code, void *state)
{
    const Visit *visit = state;

    ((int32 *)visit->results)[i] = SIMD(sketch_bound)(visit->query, code);
}

/* Queues the rows in hand whose best bounds are within the limit, and drops the others. */
static void queue_rows(Probe *probe, int32 limit, Queue *queue)
{
    const SegmentShape *shape = probe->descent.shape;

    if (shape->fine.record_bytes > 0)
        shelf_read(probe->descent.index, &shape->fine, probe->slots, (int)probe->count, bound_code,
                   &(Visit){&probe->sketches[SKETCH_FINE], probe->bounds});
    for (size_t i = 0; i < probe->count; i++) {
        size_t ordinal =
            probe->bounds[i] <= limit ? slot_ordinal(shape, probe->slots[i]) : SIZE_MAX;

        if (is_new(probe, ordinal)) {
            probe->queued[ordinal / 64] |= UINT64CONST(1) << ordinal % 64;
            queue_push(queue, (Ranked){probe->bounds[i] * probe->unit, slot_key(probe->slots[i])});
        }
    }
    probe->count = 0;
}

/* Puts the rows in hand aside, so that their fine codes can be read in the order of their pages. */
static void sight_rows(Probe *probe)
{
    const SegmentShape *shape = probe->descent.shape;

    for (const Slot *slot = probe->slots; slot < probe->slots + probe->count; slot++) {
        size_t ordinal = slot_ordinal(shape, *slot);

        probe->sighted[ordinal / 64] |= UINT64CONST(1) << ordinal % 64;
        probe->segments[slot->page / (uint32)shape->blocks] = slot->page;
    }
    probe->count = 0;
}

static void queue_sighted(Probe *probe, int32 limit, Queue *queue)
{
    size_t rows = (size_t)probe->descent.shape->rows;

    for (size_t word = 0; word <= probe->ordinals / 64; word++) {
        for (uint64 *bits = &probe->sighted[word]; *bits; *bits &= *bits - 1) {
            size_t ordinal = 64 * word + (size_t)pg_rightmost_one_pos64(*bits);

            probe->slots[probe->count++] =
                (Slot){probe->segments[ordinal / rows], (int)(ordinal % rows)};
        }
        if (probe->count >= BATCH)
            queue_rows(probe, limit, queue);
    }
    queue_rows(probe, limit, queue);
}

/* Moves the leaves within the limit to the front. Those with stamps up to `*known` do not count. */
static int choose_leaves(Level *leaves, int32 limit, const uint32 *known)
{
    int count = 0;

    for (int i = 0; i < leaves->count; i++) {
        Stop leaf = leaves->stops[i];

        leaves->stops[i] = leaves->stops[count];
        leaves->stops[count] = leaf;
        count += leaf.bound <= limit && stop_is_newer(&leaf, known);
    }
    return count;
}

void probe_sweep(Probe *probe, int32 limit, Queue *queue)
{
    Descent *descent = &probe->descent;
    Level *leaves = &descent->levels[0];
    bool has_fine_codes = descent->shape->fine.record_bytes > 0;

    for (int count = choose_leaves(leaves, limit, NULL);;) {
        PageStream stream = {descent->index, wanted_node, leaves->stops, count};
        bool is_current = true;

        for (int i = 0; i < count; i++) {
            is_current &= read_leaf(probe, &stream, &leaves->stops[i], limit);
            if (has_fine_codes)
                sight_rows(probe);
            else
                queue_rows(probe, limit, queue);
        }
        if (is_current)
            break;

        /* The rows of a leaf that is out of date are now in leaves with later stamps. */
        elog(DEBUG1, "resuming a search after a split");

        uint32 known = descent_run_again(descent);

        count = choose_leaves(leaves, limit, &known);
    }
    if (has_fine_codes)
        queue_sighted(probe, limit, queue);
}

void probe_scout(Probe *probe, int leaves, size_t rows, Queue *queue)
{
    Level *listed = &probe->descent.levels[0];
    PageStream stream = {probe->descent.index, wanted_node, listed->stops, leaves};
    size_t kept = 0;

    stops_select(listed->stops, listed->count, leaves);
    for (int i = 0; i < leaves; i++)
        read_leaf(probe, &stream, &listed->stops[i], SKETCH_BOUND_LIMIT);

    int32 limit = SIMD(bounds_limit)(probe->bounds, probe->count, rows);

    for (size_t i = 0; i < probe->count; i++) {
        probe->slots[kept] = probe->slots[i];
        probe->bounds[kept] = probe->bounds[i];
        kept += probe->bounds[i] <= limit;
    }
    probe->count = kept;
    queue_rows(probe, SKETCH_BOUND_LIMIT, queue);
}

static void measure_values(int i, const void *values, void *state)
{
    const Visit *visit = state;
    const Target *target = visit->query;

    ((double *)visit->results)[i] = metric_distance(&target->metric, values, target->values);
}

void probe_distances(const Probe *probe, const Target *target, const Slot *slots, int count,
                     double *distances)
{
    shelf_read(probe->descent.index, &probe->descent.shape->values, slots, count, measure_values,
               &(Visit){target, distances});
}

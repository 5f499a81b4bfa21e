/*
 * Multi-step nearest-neighbour search (Seidl and Kriegel 1998), on two levels of bounds.
 *
 * A row enters the queue, with its fine bound, once the frontier reaches its coarse bound. At the
 * head of the queue it gets its distance, and at the head again it is the nearest. The frontier
 * moves in a few long steps, so that fine codes are read in page order. How far it moves affects
 * only the speed.
 */
#include "postgres.h"

#include <math.h>

#include "index/descriptor/search.h"

/* Each step aims to settle this many rows, or twice as many as have been returned. */
#define FIRST_BATCH 12

/* How many rows to look at for each that is wanted, to guess how far the wanted ones reach. */
#define SCOUTS 12

#define SAMPLE_RANK 12

/* Distances are computed this many at a time, so that their reads overlap. */
#define EXACT_BATCH 16

/* Moves the frontier to a coarse bound. */
static void admit(Search *search, int32_t limit)
{
    Probe *probe = &search->probe;
    int32_t places[PROBE_BATCH + 16], fine[PROBE_BATCH];
    uint32 rows[PROBE_BATCH];

    for (uint32 first = 0; first < probe->rows; first += PROBE_BATCH) {
        int count = SIMD(bounds_within)(probe->bounds + first,
                                        (int)Min(probe->rows - first, PROBE_BATCH), limit, places);

        for (int i = 0; i < count; i++)
            rows[i] = first + (uint32)places[i];
        probe_fine_bounds(probe, rows, count, fine);
        for (int i = 0; i < count; i++) {
            int32_t bound = Max(fine[i], probe->bounds[rows[i]]);

            queue_push(&search->queue, (Candidate){bound * probe->unit, rows[i], false});
            probe->bounds[rows[i]] = NO_BOUND;
        }
    }
    search->frontier =
        limit == SKETCH_BOUND_LIMIT ? INFINITY : Max(search->frontier, limit * probe->unit);
}

/* A coarse bound that about `count` waiting rows are within, judged from an even sample. */
static int32_t bound_for_count(const Probe *probe, size_t count)
{
    int32_t least[SAMPLE_RANK];

    for (int i = 0; i < SAMPLE_RANK; i++)
        least[i] = SKETCH_BOUND_LIMIT;
    for (size_t row = 0; row < probe->rows; row += count / SAMPLE_RANK + 1) {
        int32_t bound = probe->bounds[row];
        int place = SAMPLE_RANK - 1;

        if (bound >= least[place])
            continue;
        for (; place > 0 && least[place - 1] > bound; place--)
            least[place] = least[place - 1];
        least[place] = bound;
    }
    return least[SAMPLE_RANK - 1];
}

/* Moves up to `count` bounded rows from the head of the queue to `to`, with their distances. */
static void make_exact(Search *search, size_t count, Queue *to)
{
    uint32 rows[EXACT_BATCH];
    double distances[EXACT_BATCH];
    Queue *queue = &search->queue;
    int taken = 0;

    while ((size_t)taken < Min(count, EXACT_BATCH) && queue->count > 0 && !queue->items[0].is_exact)
        rows[taken++] = queue_pop(queue).row;
    probe_distances(&search->probe, search->target, rows, taken, distances);
    for (int i = 0; i < taken; i++)
        queue_push(to, (Candidate){distances[i], rows[i], true});
}

/* A distance that `wanted` queued rows are within, or all of them if there are fewer. */
static double reach_of_best(Search *search, size_t wanted)
{
    Queue best = {0};
    double reach = 0;

    /* Bounds rank rows nearly as distances do, so a few more than wanted give a tight answer. */
    for (size_t count = wanted + wanted / 2; best.count < count && search->queue.count > 0;) {
        if (search->queue.items[0].is_exact)
            queue_push(&best, queue_pop(&search->queue));
        else
            make_exact(search, count - best.count, &best);
    }
    for (size_t rank = 0; best.count > 0; rank++) {
        Candidate candidate = queue_pop(&best);

        reach = rank < wanted ? candidate.key : reach;
        queue_push(&search->queue, candidate);
    }
    if (best.items)
        pfree(best.items);
    return reach;
}

static void advance_frontier(Search *search)
{
    size_t wanted = Max(FIRST_BATCH, 2 * search->returned);
    size_t scouts = SCOUTS * wanted + search->probe.rows / 256;

    if (search->queue.count < SCOUTS * wanted)
        admit(search, bound_for_count(&search->probe, scouts));
    if (isinf(search->frontier))
        return;

    double reach = reach_of_best(search, wanted);

    if (reach > search->frontier)
        admit(search, (int32_t)Min(reach / search->probe.unit + 2, SKETCH_BOUND_LIMIT));
}

void search_begin(Search *search, Relation index, const Roster *roster, const Target *target)
{
    *search = (Search){.target = target, .frontier = -INFINITY};
    probe_begin(&search->probe, index, roster, target);
}

bool search_peek(Search *search, Candidate *nearest)
{
    Queue *queue = &search->queue;

    while (queue->count > 0 || search->frontier < INFINITY) {
        if (queue->count == 0 || queue->items[0].key > search->frontier)
            advance_frontier(search);
        else if (!queue->items[0].is_exact)
            make_exact(search, EXACT_BATCH, queue);
        else
            break;
    }
    if (queue->count > 0)
        *nearest = queue->items[0];
    return queue->count > 0;
}

void search_advance(Search *search)
{
    queue_pop(&search->queue);
    search->returned++;
}

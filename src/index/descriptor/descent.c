#include "postgres.h"

#include "index/descriptor/descent.h"

void stops_select(Stop *stops, int total, int count)
{
    int32 *distances = palloc_extended((size_t)total * sizeof *distances, MCXT_ALLOC_HUGE);

    for (int i = 0; i < total; i++)
        distances[i] = stops[i].distance;

    int32 limit = SIMD(bounds_limit)(distances, (size_t)total, (size_t)count);

    /* The first pass takes the stops below the limit, and the second fills up with those at it. */
    for (int at_limit = 0, front = 0; at_limit < 2; at_limit++) {
        for (int i = front; i < total && front < count; i++) {
            if (stops[i].distance < (int64)limit + at_limit) {
                Stop nearer = stops[i];

                stops[i] = stops[front];
                stops[front++] = nearer;
            }
        }
    }
    pfree(distances);
}

/* The CPU's own prefetcher takes over from the start of each half of a page. */
Wanted wanted_node(const void *stops, int i)
{
    return (Wanted){((const Stop *)stops)[i].link.block, {{0, 1024}, {BLCKSZ / 2, 128}}};
}

static void list_children(const Descent *descent, const TreeNode *node, int parent, Level *below)
{
    int32_t distances[MAX_NODE_ENTRIES];
    int count = node->header->count;
    const SketchReach *reach = descent->reach;
    bool has_bounds = reach && node->header->level == 1;

    if (descent->probe)
        SIMD(sketch_bound_blocks)(descent->probe, node->codes, count, distances);
    for (int i = 0; i < count; i++) {
        const Branch *branch = node_branch(node, i);
        Stop *stop = &below->stops[below->count++];

        *stop = (Stop){branch->link, parent, descent->probe ? distances[i] : 0};
        if (has_bounds) {
            stop->base = sketch_less_kinds(reach, stop->distance, branch->radii);
            stop->bound = sketch_less_sum(reach, stop->base, branch->radii[reach->kind_count]);
        }
    }
}

/* Fills the level below. Returns false if a node has been split since its parent was read. */
static bool read_level(Descent *descent, int level)
{
    const Level *above = &descent->levels[level];
    Level *below = &descent->levels[level - 1];
    int width = level == 1 ? descent->leaf_width : descent->node_width;
    size_t room = (size_t)above->count * (size_t)descent->shape->node_capacity[Min(level, 2)];
    PageStream stream = {descent->index, wanted_node, above->stops, above->count};
    bool is_current = true;

    below->stops = palloc_extended(room * sizeof(Stop), MCXT_ALLOC_HUGE);
    for (int i = 0; i < above->count; i++) {
        Buffer buffer = stream_next(&stream, InvalidBuffer);
        TreeNode node;

        if (node_open(descent->shape, descent->index, buffer, above->stops[i].link, level, &node))
            list_children(descent, &node, i, below);
        else
            is_current = false;
        UnlockReleaseBuffer(buffer);
    }
    if (below->count > width) {
        stops_select(below->stops, below->count, width);
        below->count = width;
        descent->is_complete = false;
    }
    return is_current;
}

static bool try_descent(Descent *descent, const Meta *meta)
{
    descent->height = (int)meta->tree_height;
    descent->stamps = meta->stamps;
    descent->is_complete = true;
    memset(descent->levels, 0, sizeof descent->levels);
    if (descent->height == 0)
        return true;

    Level *top = &descent->levels[descent->height - 1];

    top->stops = palloc0(sizeof(Stop));
    top->stops[top->count++].link = meta->root;
    for (int level = descent->height - 1; level > 0; level--)
        if (!read_level(descent, level))
            return false;
    return true;
}

void descent_run(Descent *descent)
{
    for (int tries = 0;; tries++) {
        Meta meta = meta_read(descent->index);

        /* Only a change of stamps can make a sound tree look broken. */
        if (meta.tree_height > MAX_TREE_HEIGHT || (tries > 0 && meta.stamps == descent->stamps))
            raise_corrupt_index(descent->index, "has a broken link in its tree");
        if (try_descent(descent, &meta))
            return;
        descent_free(descent);
    }
}

uint32 descent_run_again(Descent *descent)
{
    uint32 known = descent->stamps;

    descent_free(descent);
    descent_run(descent);
    if (descent->stamps == known)
        raise_corrupt_index(descent->index, "has a broken link in its tree");
    return known;
}

void descent_free(Descent *descent)
{
    for (int level = 0; level < descent->height; level++)
        if (descent->levels[level].stops)
            pfree(descent->levels[level].stops);
    descent->height = 0;
    descent->levels[0] = (Level){0};
}

const Stop *descent_ancestor(const Descent *descent, const Stop *leaf, int level)
{
    for (int above = 1; above <= level; above++)
        leaf = &descent->levels[above].stops[leaf->parent];
    return leaf;
}

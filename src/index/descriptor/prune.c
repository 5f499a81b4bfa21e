/* Takes dead rows out of the tree, and frees the nodes that this leaves empty. */
#include "postgres.h"

#include "base/sort.h"
#include "index/descriptor/leaf.h"
#include "index/descriptor/tree.h"

typedef struct Pruning {
    Descent descent;
    const uint64 *keys;
    size_t count, removed;
} Pruning;

static bool is_dead(const Pruning *pruning, Slot slot)
{
    return keys_contain(pruning->keys, pruning->count, slot_key(slot));
}

/* How many of the leaf's rows are dead, or -1 if all are. An out-of-date leaf has none. */
static int count_dead(const Pruning *pruning, NodeLink link)
{
    const Descent *descent = &pruning->descent;
    Buffer buffer = read_shared(descent->index, link.block);
    TreeNode leaf;
    int dead = 0;

    if (node_open(descent->shape, descent->index, buffer, link, 0, &leaf)) {
        for (int entry = 0; entry < leaf.header->count; entry++)
            dead += is_dead(pruning, node_slot(&leaf, entry));
        dead = dead == leaf.header->count ? -1 : dead;
    }
    UnlockReleaseBuffer(buffer);
    return dead;
}

/* How many children the leaf's ancestor has, or 0 if it is out of date. */
static int count_children(const Descent *descent, const Stop *leaf, int level)
{
    NodeLink link = descent_ancestor(descent, leaf, level)->link;
    Buffer buffer = read_shared(descent->index, link.block);
    TreeNode node;
    bool is_current = node_open(descent->shape, descent->index, buffer, link, level, &node) &&
                      node_find(&node, descent_ancestor(descent, leaf, level - 1)->link) >= 0;
    int count = is_current ? node.header->count : 0;

    UnlockReleaseBuffer(buffer);
    return count;
}

/*
 * Frees an empty leaf, and the ancestors that have no other. They keep their stamps until they are
 * used again, so a scan that still finds them just sees no rows.
 */
static void free_branch(Writer *writer, const Descent *descent, const Stop *leaf)
{
    BlockNumber next = writer->meta.free_node;
    int top = 1, children = 1;

    while (top < descent->height && (children = count_children(descent, leaf, top)) == 1)
        top++;
    if (children <= 1)
        return;

    for (int level = 0; level < top; level++) {
        BlockNumber block = descent_ancestor(descent, leaf, level)->link.block;

        node_edit(writer, descent->shape, block, level).header->next_free = next;
        next = block;
    }
    writer_commit(writer);

    TreeNode node =
        node_edit(writer, descent->shape, descent_ancestor(descent, leaf, top)->link.block, top);

    node_remove(&node, node_find(&node, descent_ancestor(descent, leaf, top - 1)->link));
    writer->meta.free_node = next;
    writer_save_meta(writer);
    writer_commit(writer);
}

static void prune_leaf(Writer *writer, Pruning *pruning, const Stop *stop)
{
    const Descent *descent = &pruning->descent;

    if (count_children(descent, stop, 1) == 0)
        return;

    TreeNode parent =
        node_edit(writer, descent->shape, descent_ancestor(descent, stop, 1)->link.block, 1);
    TreeNode leaf = node_edit(writer, descent->shape, stop->link.block, 0);

    for (int entry = leaf.header->count - 1; entry >= 0; entry--) {
        if (is_dead(pruning, node_slot(&leaf, entry))) {
            node_remove(&leaf, entry);
            pruning->removed++;
        }
    }
    leaf_fit(descent->shape, &parent, node_find(&parent, stop->link), &leaf);

    bool is_empty = leaf.header->count == 0;

    writer_commit(writer);
    if (is_empty)
        free_branch(writer, descent, stop);
}

/* Without a writer, each leaf takes the lock for itself. */
static void prune_leaves(Pruning *pruning, Writer *held)
{
    descent_run(&pruning->descent);

    const Level *leaves = &pruning->descent.levels[0];

    for (const Stop *leaf = leaves->stops; leaf < leaves->stops + leaves->count; leaf++) {
        Writer own;

        if (held == NULL)
            vacuum_pause();
        if (count_dead(pruning, leaf->link) == 0)
            continue;
        if (held == NULL)
            writer_open(&own, pruning->descent.index);
        prune_leaf(held ? held : &own, pruning, leaf);
        if (held == NULL)
            writer_close(&own);
    }
    descent_free(&pruning->descent);
}

void tree_forget(Relation index, const SegmentShape *shape, const uint64 *keys, size_t count)
{
    Pruning pruning = {
        {shape, index, .leaf_width = WHOLE_TREE, .node_width = WHOLE_TREE}, keys, count};
    Writer writer;

    prune_leaves(&pruning, NULL);

    /* Splits may have moved some rows out of the way. With inserts held back, none can escape. */
    if (pruning.removed < count) {
        writer_open(&writer, index);
        prune_leaves(&pruning, &writer);
        writer_close(&writer);
    }
}

/* Takes dead rows out of the tree, and frees the nodes that this leaves empty. */
#include "postgres.h"

#include "base/sort.h"
#include "index/descriptor/leaf.h"
#include "index/descriptor/tree.h"

typedef struct Pruning {
    Descent descent;
    const uint64 *keys;
    size_t count;
    bool has_met_split;
} Pruning;

static bool is_dead(const Pruning *pruning, Slot slot)
{
    return keys_contain(pruning->keys, pruning->count, slot_key(slot));
}

/* Whether it has dead rows, or none at all. */
static bool needs_pruning(Pruning *pruning, NodeLink link)
{
    const Descent *descent = &pruning->descent;
    Buffer buffer = read_shared(descent->index, link.block);
    TreeNode leaf;
    bool is_current = node_open(descent->shape, descent->index, buffer, link, 0, &leaf);
    bool needs = is_current && leaf.header->count == 0;

    for (int entry = 0; is_current && !needs && entry < leaf.header->count; entry++)
        needs = is_dead(pruning, node_slot(&leaf, entry));
    UnlockReleaseBuffer(buffer);
    pruning->has_met_split |= !is_current;
    return needs;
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

    if (count_children(descent, stop, 1) == 0) {
        pruning->has_met_split = true;
        return;
    }

    TreeNode parent =
        node_edit(writer, descent->shape, descent_ancestor(descent, stop, 1)->link.block, 1);
    TreeNode leaf = node_edit(writer, descent->shape, stop->link.block, 0);

    for (int entry = leaf.header->count - 1; entry >= 0; entry--)
        if (is_dead(pruning, node_slot(&leaf, entry)))
            node_remove(&leaf, entry);
    leaf_fit(descent->shape, &parent, node_find(&parent, stop->link), &leaf);

    bool is_empty = leaf.header->count == 0;

    writer_commit(writer);
    if (is_empty)
        free_branch(writer, descent, stop);
}

/* With `known`, only the leaves that have changed or moved since that stamp was given out. */
static void prune_leaves(Pruning *pruning, const uint32 *known)
{
    const Descent *descent = &pruning->descent;
    const Level *leaves = &descent->levels[0];

    for (const Stop *leaf = leaves->stops; leaf < leaves->stops + leaves->count; leaf++) {
        Writer writer;

        if (!stop_is_newer(leaf, known) &&
            !stop_is_newer(descent_ancestor(descent, leaf, 1), known))
            continue;
        vacuum_pause();
        if (needs_pruning(pruning, leaf->link)) {
            writer_open(&writer, descent->index);
            prune_leaf(&writer, pruning, leaf);
            writer_close(&writer);
        }
    }
}

/* The lock is held for a leaf at a time: an insert that waited long would cancel autovacuum. */
void tree_forget(Relation index, const SegmentShape *shape, const uint64 *keys, size_t count)
{
    Pruning pruning = {
        {shape, index, .leaf_width = WHOLE_TREE, .node_width = WHOLE_TREE}, keys, count};

    descent_run(&pruning.descent);
    prune_leaves(&pruning, NULL);
    while (pruning.has_met_split) {
        uint32 known = descent_run_again(&pruning.descent);

        pruning.has_met_split = false;
        prune_leaves(&pruning, &known);
    }
    descent_free(&pruning.descent);
}

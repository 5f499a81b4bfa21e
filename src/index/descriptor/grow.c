#include "postgres.h"

#include "index/descriptor/leaf.h"
#include "index/descriptor/split.h"
#include "index/descriptor/tree.h"

/* Centres high in the tree say little, so a new row follows this many branches at once. */
#define BRANCHES 8

Route tree_route(Relation index, const SegmentShape *shape, const uint8_t *code)
{
    SketchProbe probe = coarse_probe(shape, code);
    Descent descent = {shape, index, &probe, .leaf_width = 1, .node_width = BRANCHES};
    Route route;

    descent_run(&descent);
    route.height = descent.height;
    for (int level = 0; level < route.height; level++)
        route.links[level] = descent_ancestor(&descent, descent.levels[0].stops, level)->link;
    descent_free(&descent);
    return route;
}

/* Puts a new root above the old one. The first root gets an empty leaf. */
static void add_root(Writer *writer, const SegmentShape *shape, const uint8_t *code)
{
    Meta *meta = &writer->meta;
    struct {
        NodeLink link;
        float radii[MAX_RADII];
    } child = {meta->root};

    if (meta->tree_height == MAX_TREE_HEIGHT)
        raise_corrupt_index(writer->index, "has too tall a tree");
    if (meta->tree_height == 0)
        node_create(writer, shape, (int)meta->tree_height++, &child.link);

    TreeNode root = node_create(writer, shape, (int)meta->tree_height++, &meta->root);

    node_append(&root, code, &child);
    writer_save_meta(writer);
    writer_commit(writer);
}

/* The parent must have room. */
static void split(Writer *writer, const SegmentShape *shape, NodeLink link, int level,
                  NodeLink parent_link)
{
    TreeNode parent = node_edit(writer, shape, parent_link.block, level + 1);
    TreeNode halves[] = {node_edit(writer, shape, link.block, level), {0}};
    int entries[] = {node_find(&parent, link), parent.header->count++};
    NodeLink links[] = {{link.block, ++writer->meta.stamps}, {0}};
    uint8_t centres[2][MAX_COARSE_BYTES];

    halves[0].header->stamp = links[0].stamp;
    halves[1] = node_create(writer, shape, level, &links[1]);
    node_split(shape, &halves[0], &halves[1], centres);
    for (int i = 0; i < 2; i++) {
        node_set_code(&parent, entries[i], centres[i]);
        node_branch(&parent, entries[i])->link = links[i];
        if (level == 0)
            leaf_fit(shape, &parent, entries[i], &halves[i]);
    }
    writer_save_meta(writer);
    writer_commit(writer);
}

#define OUT_OF_DATE (-1)

/* The lowest level of the route that has room, which is its height if none has. */
static int level_with_room(const Writer *writer, const SegmentShape *shape, const Route *route)
{
    int found = route->height;

    if (route->height != (int)writer->meta.tree_height)
        return OUT_OF_DATE;
    for (int level = route->height - 1; level >= 0; level--) {
        Buffer buffer = read_shared(writer->index, route->links[level].block);
        TreeNode node;
        bool is_current =
            node_open(shape, writer->index, buffer, route->links[level], level, &node) &&
            (level == 0 || node_find(&node, route->links[level - 1]) >= 0);

        found = node.header->count < node.capacity ? level : found;
        UnlockReleaseBuffer(buffer);
        if (!is_current)
            return OUT_OF_DATE;
    }
    return found;
}

void tree_make_room(Writer *writer, const SegmentShape *shape, const uint8_t *code, Route *route)
{
    for (bool is_fresh = false;; is_fresh = true) {
        int level = level_with_room(writer, shape, route);

        if (level == OUT_OF_DATE && is_fresh)
            raise_corrupt_index(writer->index, "has a broken link in its tree");
        if (level == route->height)
            add_root(writer, shape, code);
        else if (level == 0)
            return;
        else if (level != OUT_OF_DATE)
            split(writer, shape, route->links[level - 1], level - 1, route->links[level]);
        *route = tree_route(writer->index, shape, code);
    }
}

void tree_add(Writer *writer, const SegmentShape *shape, const Route *route, const uint8_t *code,
              Slot slot)
{
    Buffer buffer = read_shared(writer->index, route->links[1].block);
    TreeNode node = node_on(shape, BufferGetPage(buffer), 1);
    int entry = node_find(&node, route->links[0]);
    size_t size = (size_t)node.reference_bytes - sizeof(Branch);
    PackedSlot packed = slot_pack(slot);
    uint8_t centre[MAX_COARSE_BYTES];
    float radii[MAX_RADII];

    node_get_code(&node, entry, centre);
    memcpy(radii, node_branch(&node, entry)->radii, size);
    UnlockReleaseBuffer(buffer);
    if (radii_cover(shape, radii, centre, code)) {
        node = node_edit(writer, shape, route->links[1].block, 1);
        memcpy(node_branch(&node, entry)->radii, radii, size);
    }
    node = node_edit(writer, shape, route->links[0].block, 0);
    node_append(&node, code, &packed);
    leaf_arrange(shape, &node, centre);
}

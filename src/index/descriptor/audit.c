/* Checks the tree, and compares what is stored of a row with its value. */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "base/sort.h"
#include "index/descriptor/descent.h"
#include "index/descriptor/descriptor.h"
#include "index/descriptor/leaf.h"
#include "value/descriptor.h"

typedef struct Audit {
    Relation index;
    const SegmentShape *shape;
    uint64 *keys; /* of each row's slot */
    size_t count;
    uint32 *code_hashes; /* odd, or 0 for a row that is in no leaf */
} Audit;

static uint32 hash_code(const Audit *audit, const uint8_t *code)
{
    return hash_bytes(code, audit->shape->coarse_bytes) | 1;
}

static TreeNode copy_node(const Audit *audit, NodeLink link, int level, PGAlignedBlock *copy)
{
    Buffer buffer = read_shared(audit->index, link.block);
    TreeNode node;

    if (!node_open(audit->shape, audit->index, buffer, link, level, &node))
        raise_corrupt_index(audit->index, "has a broken link in its tree");
    memcpy(copy, BufferGetPage(buffer), BLCKSZ);
    UnlockReleaseBuffer(buffer);
    return node_on(audit->shape, copy->data, level);
}

static void check_leaf(Audit *audit, const TreeNode *parent, int place)
{
    Branch *branch = node_branch(parent, place);
    uint8_t centre[MAX_COARSE_BYTES], code[MAX_COARSE_BYTES];
    PGAlignedBlock copy;
    TreeNode leaf = copy_node(audit, branch->link, 0, &copy);

    node_get_code(parent, place, centre);
    for (int entry = 0; entry < leaf.header->count; entry++) {
        uint64 key = slot_key(node_slot(&leaf, entry));
        size_t row = keys_find(audit->keys, audit->count, key);
        const char *fault = NULL;
        float spans[MAX_RADII];

        node_get_code(&leaf, entry, code);
        sketch_spans(&audit->shape->metric, centre, code, spans);
        if (row == audit->count || audit->keys[row] != key)
            fault = "a free slot";
        else if (audit->code_hashes[row])
            fault = "a row that another entry has too";
        else if (radii_cover(audit->shape, branch->radii, centre, code) ||
                 spans[audit->shape->metric.recipe.kind_count] >
                     shell_radius(&leaf, entry / shell_rows(&leaf)))
            fault = "a row outside its radius";
        if (fault)
            raise_corrupt_index(audit->index, psprintf("lists %s in the leaf at block %u", fault,
                                                       branch->link.block));
        audit->code_hashes[row] = hash_code(audit, code);
    }
}

void *descriptor_audit(Relation index, const Meta *meta, const RosterRow *rows, size_t count)
{
    Audit *audit = palloc(sizeof *audit);

    *audit = (Audit){index, shape_of_index(index, &meta->identity),
                     palloc_extended(count * sizeof(uint64), MCXT_ALLOC_HUGE), count,
                     palloc_extended(count * sizeof(uint32), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO)};
    for (size_t row = 0; row < count; row++)
        audit->keys[row] = slot_key(rows[row].slot);

    Descent descent = {audit->shape, index, .leaf_width = WHOLE_TREE, .node_width = WHOLE_TREE};

    descent_run(&descent);
    for (int i = 0; i < descent.levels[1].count; i++) {
        PGAlignedBlock copy;
        TreeNode parent = copy_node(audit, descent.levels[1].stops[i].link, 1, &copy);

        CHECK_FOR_INTERRUPTS();
        for (int place = 0; place < parent.header->count; place++)
            check_leaf(audit, &parent, place);
    }
    descent_free(&descent);
    return audit;
}

typedef struct Comparison {
    const void *expected;
    size_t size;
    bool is_equal;
} Comparison;

static void compare(int i, const void *record, void *state)
{
    Comparison *comparison = state;

    comparison->is_equal = memcmp(record, comparison->expected, comparison->size) == 0;
}

static bool shelf_holds(const Audit *audit, const Shelf *shelf, Slot slot, const void *expected)
{
    Comparison comparison = {expected, (size_t)shelf->record_bytes, true};

    shelf_read(audit->index, shelf, &slot, shelf->record_bytes > 0, compare, &comparison);
    return comparison.is_equal;
}

bool descriptor_holds(void *state, size_t row, Datum value)
{
    const Audit *audit = state;
    Forms forms = forms_make(audit->shape, ((Descriptor *)DatumGetPointer(value))->values);
    Slot slot = slot_from_key(audit->keys[row]);

    return audit->code_hashes[row] == hash_code(audit, forms.coarse) &&
           shelf_holds(audit, &audit->shape->fine, slot, forms.fine) &&
           shelf_holds(audit, &audit->shape->values, slot, forms.values);
}

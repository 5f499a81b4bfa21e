#include "postgres.h"

#include "base/sort.h"
#include "index/descriptor/split.h"

#define ROUNDS 4

/* Each side gets at least one entry in this many. */
#define LEAST_SHARE 4

/* A key is how much nearer an entry is to the second centre than to the first, above its number. */
#define EVEN_KEY 0x80000000

typedef struct Division {
    const SegmentShape *shape;
    const TreeNode *node;
    uint32 keys[2 * MAX_NODE_ENTRIES];
    int count, cut;
} Division;

static void measure_from(const Division *division, const uint8_t *code, int32_t *distances)
{
    SketchProbe probe = coarse_probe(division->shape, code);

    SIMD(sketch_bound_blocks)(&probe, division->node->codes, division->count, distances);
}

static void find_farthest(const Division *division, const uint8_t *from, uint8_t *code)
{
    int32_t distances[MAX_NODE_ENTRIES];
    int farthest = 0;

    measure_from(division, from, distances);
    for (int i = 1; i < division->count; i++)
        farthest = distances[i] > distances[farthest] ? i : farthest;
    node_get_code(division->node, farthest, code);
}

/* Means give tighter balls than medians do, even under L1. */
static void find_mean(const Division *division, int first, int end, uint8_t *mean)
{
    uint16 sums[MAX_COARSE_BYTES] = {0};
    uint8_t code[MAX_COARSE_BYTES];
    int bytes = division->node->code_bytes;
    float share = 1 / (float)(end - first);

    for (int i = first; i < end; i++) {
        node_get_code(division->node, (int)(division->keys[i] & ENTRY_MASK), code);
        for (int at = 0; at < bytes; at++)
            sums[at] += code[at];
    }
    for (int at = 0; at < bytes; at++)
        mean[at] = (uint8_t)((float)sums[at] * share + 0.5F);
}

static void assign(Division *division, uint8_t centres[2][MAX_COARSE_BYTES])
{
    int32_t first[MAX_NODE_ENTRIES], second[MAX_NODE_ENTRIES];
    int count = division->count, nearer = 0, even = 0;

    measure_from(division, centres[0], first);
    measure_from(division, centres[1], second);
    for (int i = 0; i < count; i++) {
        division->keys[i] = ((EVEN_KEY + (uint32)(first[i] - second[i])) & ~ENTRY_MASK) | (uint32)i;
        nearer += first[i] < second[i];
        even += first[i] == second[i];
    }
    sort_keys(division->keys, division->keys + count, (size_t)count);
    division->cut = Min(Max(nearer + even / 2, count / LEAST_SHARE), count - count / LEAST_SHARE);
}

void node_split(const SegmentShape *shape, const TreeNode *full, const TreeNode *empty,
                uint8_t centres[2][MAX_COARSE_BYTES])
{
    Division division = {shape, full, .count = full->header->count};
    bool moves[MAX_NODE_ENTRIES] = {0};
    uint8_t code[MAX_COARSE_BYTES];

    node_get_code(full, 0, code);
    find_farthest(&division, code, centres[1]);
    find_farthest(&division, centres[1], centres[0]);
    for (int round = 0; round < ROUNDS; round++) {
        assign(&division, centres);
        find_mean(&division, 0, division.cut, centres[0]);
        find_mean(&division, division.cut, division.count, centres[1]);
    }

    for (int i = division.cut; i < division.count; i++)
        moves[division.keys[i] & ENTRY_MASK] = true;
    for (int entry = division.count - 1; entry >= 0; entry--) {
        if (moves[entry]) {
            node_get_code(full, entry, code);
            node_append(empty, code, node_reference(full, entry));
            node_remove(full, entry);
        }
    }
}

/* The operator class for shape_descriptor. */
#include "postgres.h"

#include "index/descriptor/search.h"
#include "index/methods.h"
#include "pg/datum.h"

enum {
    STRATEGY_DESCRIPTOR = 1,
    STRATEGY_QUERY
};

typedef struct DescriptorIdentity {
    Recipe recipe;
    uint8 unused;
    uint32 sketch_fingerprint;
} DescriptorIdentity;

typedef struct Ranking {
    Search search;
    Target targets[FLEXIBLE_ARRAY_MEMBER];
} Ranking;

extern Datum shape_distance(PG_FUNCTION_ARGS);
extern Datum shape_distance_to_query(PG_FUNCTION_ARGS);

static Identity identify(Datum value)
{
    const Recipe *recipe = &value_from_datum(value, VALUE_DESCRIPTOR)->recipe;
    DescriptorIdentity own = {*recipe, 0, segment_shape(recipe)->sketch_fingerprint};
    Identity identity;

    StaticAssertStmt(sizeof own == sizeof identity, "an identity has a fixed size");
    memcpy(&identity, &own, sizeof identity);
    return identity;
}

/* Also checks that this build can read the index's codes. */
static Recipe recipe_of(Relation index, const Identity *identity)
{
    DescriptorIdentity own;
    Failure failure;

    memcpy(&own, identity, sizeof own);
    if (!recipe_check(&own.recipe, &failure) ||
        segment_shape(&own.recipe)->sketch_fingerprint != own.sketch_fingerprint)
        raise_corrupt_index(index, "holds codes that this release does not know");
    return own.recipe;
}

static void require_match(Relation index, const Identity *held, const Identity *offered)
{
    Recipe ours = recipe_of(index, held), theirs = recipe_of(index, offered);

    if (!recipe_equal(&ours, &theirs))
        ereport(ERROR,
                (errcode(ERRCODE_DATA_EXCEPTION),
                 errmsg("index \"%s\" cannot hold descriptors made with different recipes",
                        RelationGetRelationName(index)),
                 errdetail("The index has \"%s\" and the row has \"%s\".", recipe_name(&ours).text,
                           recipe_name(&theirs).text),
                 errhint("To change the recipe, drop the index, update every row, and create "
                         "the index again.")));
}

static void add_row(Writer *writer, ItemPointer tid, Datum value)
{
    const Descriptor *descriptor = (Descriptor *)DatumGetPointer(value);

    segment_add_row(writer, segment_shape(&descriptor->recipe), tid, descriptor->values);
}

static void *begin(Relation index, const Meta *meta, const ScanKeyData *keys, int key_count)
{
    Ranking *ranking = palloc(sizeof *ranking + sizeof(Target) * (size_t)key_count);
    Recipe recipe = recipe_of(index, &meta->identity);

    for (int i = 0; i < key_count; i++) {
        ValueType type = keys[i].sk_strategy == STRATEGY_QUERY ? VALUE_QUERY : VALUE_DESCRIPTOR;
        const Descriptor *query = value_from_datum(keys[i].sk_argument, type);

        require_same_recipe(&recipe, &query->recipe);
        metric_init(&ranking->targets[i].metric, &recipe);
        if (type == VALUE_QUERY)
            metric_use_query(&ranking->targets[i].metric, query);
        ranking->targets[i].values = query->values;
    }
    search_begin(&ranking->search, index, &meta->rosters[ROSTER_VALUES], ranking->targets);
    return ranking;
}

static bool peek(void *ranking, Candidate *nearest)
{
    return search_peek(&((Ranking *)ranking)->search, nearest);
}

static void advance(void *ranking)
{
    search_advance(&((Ranking *)ranking)->search);
}

static double distance(void *state, uint32 row, int key)
{
    const Ranking *ranking = state;
    double result;

    probe_distances(&ranking->search.probe, &ranking->targets[key], &row, 1, &result);
    return result;
}

static bool find_tid(void *ranking, uint32 row, ItemPointer tid)
{
    return probe_tid(&((Ranking *)ranking)->search.probe, row, tid);
}

PG_FUNCTION_INFO_V1(shape_descriptor_methods);
Datum shape_descriptor_methods(PG_FUNCTION_ARGS)
{
    static const IndexMethods methods = {.operators = {shape_distance, shape_distance_to_query},
                                         .identify = identify,
                                         .require_match = require_match,
                                         .add_row = add_row,
                                         .begin = begin,
                                         .peek = peek,
                                         .advance = advance,
                                         .distance = distance,
                                         .find_tid = find_tid};

    PG_RETURN_POINTER(&methods);
}

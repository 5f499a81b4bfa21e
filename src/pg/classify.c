/* shape_classify() */
#include "postgres.h"

#include "utils/builtins.h"

#include "distance/metric.h"
#include "distance/neighbours.h"
#include "pg/datum.h"
#include "pg/memo.h"
#include "pg/reference.h"
#include "pg/results.h"

typedef struct Ballot {
    const Descriptor *query;
    Metric metric;
    Neighbours neighbours;
    MemoryContext context;
} Ballot;

static void add_voter(const Descriptor *descriptor, const text *label, void *state)
{
    Ballot *ballot = state;

    require_same_recipe(&descriptor->recipe, &ballot->query->recipe);

    double distance = metric_distance(&ballot->metric, descriptor->values, ballot->query->values);
    const char *name = MemoryContextStrdup(ballot->context, text_to_cstring(label));

    neighbours_add(&ballot->neighbours,
                   (Neighbour){metric_relative(&ballot->metric, distance), {name}});
}

static Datum vote(FunctionCallInfo fcinfo, ValueType type)
{
    int k = (int)argument_between(PG_GETARG_INT32(2), "k", 1, MAX_NEIGHBOURS);
    Ballot ballot = {.query = value_from_datum(PG_GETARG_DATUM(0), type),
                     .neighbours = {palloc(sizeof(Neighbour) * (size_t)k), 0, k},
                     .context = CurrentMemoryContext};
    double confidence;

    metric_of(&ballot.metric, ballot.query, type);
    reference_nearest(fcinfo, PG_GETARG_OID(1), k, add_voter, &ballot);
    if (ballot.neighbours.count == 0)
        return make_record_with_nulls(fcinfo, (Datum[]){0, Float8GetDatum(0)},
                                      (bool[]){true, false});

    Datum label = CStringGetTextDatum(neighbours_vote(&ballot.neighbours, &confidence));

    return make_record(fcinfo, (Datum[]){label, Float8GetDatum(confidence)});
}

static Datum vote_on_descriptor(FunctionCallInfo fcinfo)
{
    return vote(fcinfo, VALUE_DESCRIPTOR);
}

static Datum vote_on_query(FunctionCallInfo fcinfo)
{
    return vote(fcinfo, VALUE_QUERY);
}

static Datum classify(FunctionCallInfo fcinfo, ValueType type)
{
    return memo_call(fcinfo, type == VALUE_QUERY ? vote_on_query : vote_on_descriptor,
                     READS_TABLES);
}

TYPED_FUNCTION(shape_classify, classify, VALUE_DESCRIPTOR)
TYPED_FUNCTION(shape_classify_query, classify, VALUE_QUERY)

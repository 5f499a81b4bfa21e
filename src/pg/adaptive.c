/*
 * Queries with entropy impurity weights (Bustos et al., definition 3 and section 5.3).
 *
 * Labels say little about a query that resembles nothing in the reference, and the paper's weights
 * then do worse than static ones. So the default weights are added in, in proportion to the
 * distance from the query to the nearest reference row.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "distance/impurity.h"
#include "distance/metric.h"
#include "pg/datum.h"
#include "pg/memo.h"
#include "pg/reference.h"

#define MAX_NEIGHBOURS 1000
#define MAX_FACTOR 1e6

typedef struct Survey {
    const Descriptor *query;
    Layout layout;
    Neighbours neighbours[RECIPE_MAX_COMPONENTS]; /* by each component alone */
    double
        novelty; /* the least mean distance to any row, at default weights, or 1 if that is less */
    MemoryContext context;
} Survey;

static void consider_row(const Descriptor *descriptor, const text *label, void *state)
{
    Survey *survey = state;
    char *kept_label = NULL;
    double sum = 0, total_weight = 0;

    require_same_recipe(&descriptor->recipe, &survey->query->recipe);
    for (int i = 0; i < survey->layout.count; i++) {
        const Component *component = &survey->layout.components[i];
        double distance = component_distance(component, descriptor->values, survey->query->values);

        sum += default_weight(component) * distance;
        total_weight += default_weight(component);
        if (!neighbours_want(&survey->neighbours[i], distance))
            continue;
        if (kept_label == NULL)
            kept_label = MemoryContextStrdup(survey->context, text_to_cstring(label));
        neighbours_add(&survey->neighbours[i], (Neighbour){distance, kept_label});
    }
    survey->novelty = Min(survey->novelty, sum / total_weight);
}

/* All empty parts are equally near, so their labels would show only the order of the rows. */
static bool is_empty(const Descriptor *descriptor, const Component *component)
{
    for (int i = 0; i < component->dimensions; i++)
        if (descriptor->values[component->offset + i] != 0)
            return false;
    return true;
}

/* Returns the sum of the weights. */
static double weigh(const Survey *survey, double partial_weight, double defaults, double *weights)
{
    double total = 0;

    for (int i = 0; i < survey->layout.count; i++) {
        const Component *component = &survey->layout.components[i];
        double scale = component->part == 0 ? 1 : partial_weight;

        weights[i] = defaults * Min(scale, default_weight(component));
        if (!is_empty(survey->query, component))
            weights[i] += scale * neighbours_purity(&survey->neighbours[i]);
        total += weights[i];
    }
    return total;
}

static double argument_between(double value, const char *name, double low, double high)
{
    if (!(value >= low && value <= high))
        ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                        errmsg("%s must be between %.0f and %.0f", name, low, high)));
    return value;
}

static Datum adaptive(FunctionCallInfo fcinfo)
{
    Survey survey = {
        .query = PG_GETARG_DESCRIPTOR(0), .novelty = 1, .context = CurrentMemoryContext};
    int k = (int)argument_between(PG_GETARG_INT32(2), "k", 1, MAX_NEIGHBOURS);
    double partial_weight = argument_between(PG_GETARG_FLOAT8(3), "partial_weight", 0, MAX_FACTOR);
    double caution = argument_between(PG_GETARG_FLOAT8(4), "caution", 0, MAX_FACTOR);
    double weights[RECIPE_MAX_COMPONENTS];
    Oid *argument_types;
    int argument_count;

    recipe_layout(&survey.query->recipe, &survey.layout);
    for (int i = 0; i < survey.layout.count; i++)
        survey.neighbours[i] = (Neighbours){palloc(sizeof(Neighbour) * (size_t)k), 0, k};

    elog(DEBUG1, "computing adaptive weights");
    get_func_signature(fcinfo->flinfo->fn_oid, &argument_types, &argument_count);
    reference_scan(PG_GETARG_OID(1), argument_types[0], consider_row, &survey);

    /* Weights that are all zero would rank nothing. */
    if (weigh(&survey, partial_weight, caution * survey.novelty, weights) == 0)
        weigh(&survey, partial_weight, 1, weights);
    return make_query(survey.query, weights);
}

PG_FUNCTION_INFO_V1(shape_adaptive);
Datum shape_adaptive(PG_FUNCTION_ARGS)
{
    return memo_call(fcinfo, adaptive, READS_TABLES);
}

/* The <-> operators. */
#include "postgres.h"

#include "access/detoast.h"

#include "distance/metric.h"
#include "pg/datum.h"
#include "pg/statement.h"

/* The value behind the last TOAST pointer on one side: a stored query comes again for every row. */
typedef struct Operand {
    char pointer[TOAST_POINTER_SIZE];
    const Descriptor *value;
} Operand;

typedef struct Site {
    Statement *statement;
    Operand operands[2];
    Metric metric;
} Site;

static Site *site_of(FmgrInfo *function)
{
    if (function->fn_extra == NULL) {
        Site *site = MemoryContextAllocZero(function->fn_mcxt, sizeof *site);

        site->statement = statement_of(function);
        function->fn_extra = site;
    }
    return function->fn_extra;
}

static const Descriptor *operand(FunctionCallInfo fcinfo, Site *site, int n, ValueType type)
{
    const char *raw = PG_GETARG_POINTER(n);
    Operand *last = &site->operands[n];

    if (site->statement == NULL || !VARATT_IS_EXTERNAL_ONDISK(raw))
        return value_from_datum(PG_GETARG_DATUM(n), type);
    if (last->value == NULL || memcmp(last->pointer, raw, sizeof last->pointer) != 0) {
        MemoryContext caller = MemoryContextSwitchTo(site->statement->context);
        const Descriptor *value = value_from_datum(PG_GETARG_DATUM(n), type);

        MemoryContextSwitchTo(caller);
        if (last->value)
            pfree((void *)last->value);
        last->value = value;
        memcpy(last->pointer, raw, sizeof last->pointer);
    }
    return last->value;
}

static Datum distance(FunctionCallInfo fcinfo, ValueType left_type, ValueType right_type)
{
    Site *site = site_of(fcinfo->flinfo);
    const Descriptor *left = operand(fcinfo, site, 0, left_type);
    const Descriptor *right = operand(fcinfo, site, 1, right_type);

    require_same_recipe(&left->recipe, &right->recipe);
    if (!recipe_equal(&site->metric.recipe, &left->recipe))
        metric_init(&site->metric, &left->recipe);
    if (left_type != right_type)
        metric_use_query(&site->metric, left_type == VALUE_QUERY ? left : right);
    PG_RETURN_FLOAT8(metric_distance(&site->metric, left->values, right->values));
}

PG_FUNCTION_INFO_V1(shape_distance);
Datum shape_distance(PG_FUNCTION_ARGS)
{
    return distance(fcinfo, VALUE_DESCRIPTOR, VALUE_DESCRIPTOR);
}

PG_FUNCTION_INFO_V1(shape_distance_to_query);
Datum shape_distance_to_query(PG_FUNCTION_ARGS)
{
    return distance(fcinfo, VALUE_DESCRIPTOR, VALUE_QUERY);
}

PG_FUNCTION_INFO_V1(shape_distance_from_query);
Datum shape_distance_from_query(PG_FUNCTION_ARGS)
{
    return distance(fcinfo, VALUE_QUERY, VALUE_DESCRIPTOR);
}

/* The SQL functions that take a mesh. */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "pg/datum.h"
#include "pg/memo.h"
#include "pg/worker_client.h"

static Recipe recipe_argument(FunctionCallInfo fcinfo, int n)
{
    const char *name = PG_NARGS() > n ? text_to_cstring(PG_GETARG_TEXT_PP(n)) : RECIPE_DEFAULT;
    Recipe recipe;
    Failure failure;

    if (!recipe_parse(name, strlen(name), &recipe, &failure))
        raise_failure(&failure, ERRCODE_INVALID_PARAMETER_VALUE,
                      psprintf("invalid recipe \"%s\"", name));
    return recipe;
}

static Datum extract(FunctionCallInfo fcinfo)
{
    Recipe recipe = recipe_argument(fcinfo, 1);
    size_t size = value_size(&recipe, VALUE_DESCRIPTOR);
    Descriptor *descriptor = palloc(size);
    Failure failure;

    worker_run(TASK_EXTRACT, &recipe, PG_GETARG_BYTEA_PP(0), descriptor, size);
    if (!recipe_equal(&descriptor->recipe, &recipe) || !descriptor_check(descriptor, &failure))
        worker_reject_answer();
    return value_get_datum(descriptor, VALUE_DESCRIPTOR);
}

PG_FUNCTION_INFO_V1(shape_extract);
Datum shape_extract(PG_FUNCTION_ARGS)
{
    return memo_call(fcinfo, extract, READS_ARGUMENTS);
}

static Datum mesh_info(FunctionCallInfo fcinfo)
{
    MeshInfo info;
    const char *format =
        worker_run(TASK_MESH_INFO, NULL, PG_GETARG_BYTEA_PP(0), &info, sizeof info);
    Datum extents[3];
    TupleDesc columns;

    if (info.triangles < 1 ||
        !isfinite(info.area + info.extents[0] + info.extents[1] + info.extents[2]))
        worker_reject_answer();
    for (int axis = 0; axis < 3; axis++)
        extents[axis] = Float8GetDatum(info.extents[axis]);

    Datum values[] = {CStringGetTextDatum(format), Int64GetDatum(info.triangles),
                      Float8GetDatum(info.area),
                      PointerGetDatum(construct_array(extents, 3, FLOAT8OID, sizeof(float8),
                                                      FLOAT8PASSBYVAL, TYPALIGN_DOUBLE))};
    bool nulls[lengthof(values)] = {0};

    if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE)
        elog(ERROR, "return type must be a row type");
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}

PG_FUNCTION_INFO_V1(shape_mesh_info);
Datum shape_mesh_info(PG_FUNCTION_ARGS)
{
    return memo_call(fcinfo, mesh_info, READS_ARGUMENTS);
}

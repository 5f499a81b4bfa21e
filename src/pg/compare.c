/* shape_compare() */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "pg/datum.h"
#include "pg/memo.h"
#include "pg/results.h"
#include "pg/worker_client.h"

static Datum compare(FunctionCallInfo fcinfo)
{
    Comparison c = worker_compare(PG_GETARG_BYTEA_PP(0), PG_GETARG_BYTEA_PP(1), false);
    Datum numbers[16];

    for (int i = 0; i < 16; i++)
        numbers[i] = Float8GetDatum(c.transform[i / 4][i % 4]);

    ArrayType *transform =
        construct_md_array(numbers, NULL, 2, (int[]){4, 4}, (int[]){1, 1}, FLOAT8OID,
                           sizeof(float8), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE);

    return make_record(fcinfo, (Datum[]){BoolGetDatum(c.likeness != LIKENESS_NONE),
                                         BoolGetDatum(c.likeness == LIKENESS_MIRRORED),
                                         Float8GetDatum(c.scale), PointerGetDatum(transform),
                                         Float8GetDatum(c.deviation),
                                         CStringGetTextDatum(likeness_name(c.likeness))});
}

PG_FUNCTION_INFO_V1(shape_compare);
Datum shape_compare(PG_FUNCTION_ARGS)
{
    return memo_call(fcinfo, compare, READS_ARGUMENTS);
}

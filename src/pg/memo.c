#include "postgres.h"

#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/datum.h"
#include "pg/memo.h"
#include "pg/statement.h"

#define MAX_ARGUMENTS 5

/* A list keeps this many calls, latest first. Past the latest, it keeps only this many bytes. */
#define MAX_CALLS 8
#define MAX_BYTES (16 << 20)

/* One allocation. Each part of `data` is aligned: the result, then the varlena arguments. */
typedef struct Call {
    Oid function;
    Size bytes;
    Datum arguments[MAX_ARGUMENTS];
    char data[FLEXIBLE_ARRAY_MEMBER];
} Call;

/* One mention of a function in an expression. */
typedef struct Site {
    Statement *statement;
    bool by_value[MAX_ARGUMENTS];
    bool has_fixed_arguments;
    Datum fixed_result; /* spares comparing a large mesh for every row */
} Site;

/* Calls made outside any plan, kept until the transaction ends. */
static List *unplanned_calls;

static void forget_unplanned_calls(void *unused)
{
    unplanned_calls = NIL;
}

static Site *site_of(FunctionCallInfo fcinfo)
{
    FmgrInfo *function = fcinfo->flinfo;

    if (function->fn_extra == NULL) {
        Site *site = MemoryContextAllocZero(function->fn_mcxt, sizeof *site);
        Oid *types;
        int count;

        get_func_signature(function->fn_oid, &types, &count);
        Assert(count <= MAX_ARGUMENTS);
        for (int i = 0; i < count; i++)
            site->by_value[i] = get_typbyval(types[i]);
        site->statement = statement_of(function);
        site->has_fixed_arguments =
            site->statement && statement_fixes_arguments(site->statement, function);
        function->fn_extra = site;
    }
    return function->fn_extra;
}

/* A TOAST pointer can stand for its value only while a statement's snapshot holds that in place. */
static void fetch_arguments(FunctionCallInfo fcinfo, const Site *site)
{
    for (int i = 0; i < PG_NARGS(); i++)
        if (!site->by_value[i] &&
            !(site->statement && VARATT_IS_EXTERNAL_ONDISK(PG_GETARG_POINTER(i))) &&
            VARATT_IS_EXTERNAL(PG_GETARG_POINTER(i)))
            fcinfo->args[i].value = PointerGetDatum(PG_GETARG_VARLENA_PP(i));
}

static bool is_same_call(const Call *call, FunctionCallInfo fcinfo, const Site *site)
{
    bool same = call->function == fcinfo->flinfo->fn_oid;

    for (int i = 0; same && i < PG_NARGS(); i++)
        same = site->by_value[i] ? call->arguments[i] == PG_GETARG_DATUM(i)
                                 : datumIsEqual(call->arguments[i], PG_GETARG_DATUM(i), false, -1);
    return same;
}

static Call *record_call(FunctionCallInfo fcinfo, const Site *site, Datum result)
{
    Size used = MAXALIGN(VARSIZE(DatumGetPointer(result))), bytes = sizeof(Call) + used;

    for (int i = 0; i < PG_NARGS(); i++)
        bytes += site->by_value[i] ? 0 : MAXALIGN(VARSIZE_ANY(PG_GETARG_POINTER(i)));

    Call *call = palloc_extended(bytes, MCXT_ALLOC_HUGE);

    call->function = fcinfo->flinfo->fn_oid;
    call->bytes = bytes;
    memcpy(call->data, DatumGetPointer(result), VARSIZE(DatumGetPointer(result)));
    for (int i = 0; i < PG_NARGS(); i++) {
        call->arguments[i] = PG_GETARG_DATUM(i);
        if (!site->by_value[i]) {
            Size size = VARSIZE_ANY(PG_GETARG_POINTER(i));

            call->arguments[i] =
                PointerGetDatum(memcpy(call->data + used, PG_GETARG_POINTER(i), size));
            used += MAXALIGN(size);
        }
    }
    return call;
}

static List *forget_oldest(List *calls)
{
    Size older_bytes = 0;
    ListCell *each;

    foreach (each, calls) {
        Call *call = lfirst(each);

        older_bytes += call == linitial(calls) ? 0 : call->bytes;
        if (foreach_current_index(each) >= MAX_CALLS || older_bytes > MAX_BYTES) {
            calls = foreach_delete_current(calls, each);
            pfree(call);
        }
    }
    return calls;
}

static void remember(FunctionCallInfo fcinfo, const Site *site, Datum result, List **calls)
{
    static MemoryContextCallback on_transaction_end = {.func = forget_unplanned_calls};
    MemoryContext caller =
        MemoryContextSwitchTo(site->statement ? site->statement->context : TopTransactionContext);
    bool is_first_unplanned = site->statement == NULL && *calls == NIL;

    *calls = forget_oldest(lcons(record_call(fcinfo, site, result), *calls));
    if (is_first_unplanned)
        MemoryContextRegisterResetCallback(TopTransactionContext, &on_transaction_end);
    MemoryContextSwitchTo(caller);
}

static Datum recall_or_run(FunctionCallInfo fcinfo, const Site *site, PGFunction function)
{
    List **calls = site->statement ? &site->statement->remembered : &unplanned_calls;
    ListCell *each;

    foreach (each, *calls) {
        Call *call = lfirst(each);

        if (is_same_call(call, fcinfo, site)) {
            for (int i = foreach_current_index(each); i > 0; i--)
                lfirst(list_nth_cell(*calls, i)) = list_nth(*calls, i - 1);
            linitial(*calls) = call;
            return datumCopy(PointerGetDatum(call->data), false, -1);
        }
    }

    Datum result = function(fcinfo);

    remember(fcinfo, site, result, calls);
    return result;
}

Datum memo_call(FunctionCallInfo fcinfo, PGFunction function, Purity purity)
{
    Site *site = site_of(fcinfo);

    if (site->fixed_result)
        return site->fixed_result;
    if (site->statement == NULL && purity == READS_TABLES)
        return function(fcinfo);

    /* The executor fills in constant arguments only once, so they must be left as they are. */
    LOCAL_FCINFO(fetched, MAX_ARGUMENTS);

    memcpy(fetched, fcinfo, SizeForFunctionCallInfo(PG_NARGS()));
    fetch_arguments(fetched, site);

    Datum result = recall_or_run(fetched, site, function);

    if (site->has_fixed_arguments) {
        MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

        site->fixed_result = datumCopy(result, false, -1);
        MemoryContextSwitchTo(caller);
    }
    return result;
}

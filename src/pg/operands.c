#include "postgres.h"

#include "access/detoast.h"

#include "pg/datum.h"
#include "pg/operands.h"
#include "pg/statement.h"

typedef struct Site {
    Statement *statement;
    struct {
        char pointer[TOAST_POINTER_SIZE];
        struct varlena *value;
    } last[2];
    void *state;
} Site;

void *operator_state(FunctionCallInfo fcinfo, size_t size)
{
    FmgrInfo *function = fcinfo->flinfo;

    if (function->fn_extra == NULL) {
        Site *site = MemoryContextAllocZero(function->fn_mcxt, sizeof *site);

        site->statement = statement_of(function);
        site->state = MemoryContextAllocZero(function->fn_mcxt, size);
        function->fn_extra = site;
    }
    return ((Site *)function->fn_extra)->state;
}

Datum operand(FunctionCallInfo fcinfo, int n)
{
    Site *site = fcinfo->flinfo->fn_extra;
    struct varlena *raw = (struct varlena *)PG_GETARG_POINTER(n);

    if (site->statement == NULL || !VARATT_IS_EXTERNAL_ONDISK(raw))
        return PG_GETARG_DATUM(n);
    if (site->last[n].value == NULL ||
        memcmp(site->last[n].pointer, raw, TOAST_POINTER_SIZE) != 0) {
        MemoryContext caller = MemoryContextSwitchTo(site->statement->context);

        /* Freed first, so that the next value gets the same warm memory. */
        if (site->last[n].value)
            pfree(site->last[n].value);
        site->last[n].value = NULL;
        site->last[n].value = detoast_attr(raw);
        memcpy(site->last[n].pointer, raw, TOAST_POINTER_SIZE);
        MemoryContextSwitchTo(caller);
    }
    return PointerGetDatum(site->last[n].value);
}

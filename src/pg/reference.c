#include "postgres.h"

#include "executor/spi.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/datum.h"
#include "pg/reference.h"
#include "pg/toast_cache.h"

/* Takes rows straight from the executor, so that a reference of any size needs no memory. */
typedef struct Receiver {
    DestReceiver methods;
    MemoryContext row_context;
    ReferenceVisitor visit;
    void *state;
} Receiver;

static bool receive_row(TupleTableSlot *slot, DestReceiver *self)
{
    Receiver *receiver = (Receiver *)self;
    MemoryContext caller = MemoryContextSwitchTo(receiver->row_context);

    slot_getallattrs(slot);
    if (!slot->tts_isnull[0] && !slot->tts_isnull[1])
        receiver->visit(value_from_datum(toast_cache_fetch(slot->tts_values[0]), VALUE_DESCRIPTOR),
                        DatumGetTextPP(slot->tts_values[1]), receiver->state);
    MemoryContextSwitchTo(caller);
    MemoryContextReset(receiver->row_context);
    return true;
}

static void begin_rows(DestReceiver *self, int operation, TupleDesc columns)
{
    toast_cache_begin_pass();
}

static void do_nothing(DestReceiver *self)
{
}

static Oid column_type(Oid relation, const char *name, const char *column)
{
    AttrNumber number = get_attnum(relation, column);

    if (number == InvalidAttrNumber)
        ereport(ERROR,
                (errcode(ERRCODE_UNDEFINED_COLUMN),
                 errmsg("reference \"%s\" has no column \"%s\"", name, column),
                 errhint("Use a table or view with the columns \"descriptor\" and \"label\".")));
    return getBaseType(get_atttype(relation, number));
}

static char *make_select(Oid relation, Oid descriptor_type)
{
    /* The lock keeps the name and the column types true until the query has run. */
    LockRelationOid(relation, AccessShareLock);

    const char *name = get_rel_name(relation);

    if (name == NULL)
        ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
                        errmsg("relation with OID %u does not exist", relation)));
    if (column_type(relation, name, "descriptor") != descriptor_type)
        ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
                        errmsg("column \"descriptor\" of reference \"%s\" is not of type %s", name,
                               format_type_be(descriptor_type))));
    column_type(relation, name, "label");
    return psprintf(
        "SELECT descriptor, label::pg_catalog.text FROM %s",
        quote_qualified_identifier(get_namespace_name(get_rel_namespace(relation)), name));
}

void reference_scan(Oid relation, Oid descriptor_type, ReferenceVisitor visit, void *state)
{
    char *select = make_select(relation, descriptor_type);

    SPI_connect();

    Receiver receiver = {
        .methods = {receive_row, begin_rows, do_nothing, do_nothing, DestTuplestore},
        .row_context =
            AllocSetContextCreate(CurrentMemoryContext, "reference row", ALLOCSET_DEFAULT_SIZES),
        .visit = visit,
        .state = state};
    SPIExecuteOptions options = {.read_only = true, .dest = &receiver.methods};
    /* No parallel plan: starting its processes would take longer than the whole scan. */
    int status = SPI_execute_plan_extended(SPI_prepare(select, 0, NULL), &options);

    if (status < 0)
        elog(ERROR, "could not read the reference: %s", SPI_result_code_string(status));
    SPI_finish();
}

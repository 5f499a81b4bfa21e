/* A build adds rows as inserts do, in constant memory, and logs the finished pages. */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xloginsert.h"
#include "catalog/storage.h"
#include "commands/progress.h"
#include "utils/backend_progress.h"
#include "utils/memutils.h"

#include "index/am.h"
#include "pg/datum.h"

enum {
    PHASE_LOADING = PROGRESS_CREATEIDX_SUBPHASE_INITIALIZE + 1,
    PHASE_LOGGING
};

typedef struct Build {
    Writer writer;
    IndexInfo *info;
    MemoryContext row_context;
    double rows;
    Recipe live_recipe; /* of the first live row; of no kinds until then */
    bool must_restart;
} Build;

/*
 * After an UPDATE that changes the recipe, the heap still has old versions that some snapshot may
 * see. The live rows decide the recipe. Old versions of another are left out, and ii_BrokenHotChain
 * then keeps those snapshots from using the index.
 */
static bool belongs(Build *build, const Recipe *recipe, bool is_alive)
{
    const Meta *meta = &build->writer.meta;
    bool is_decided = build->live_recipe.kind_count > 0;

    if (is_alive && !is_decided) {
        build->live_recipe = *recipe;
        build->must_restart = !index_accepts(meta, recipe);
    }
    if (is_alive ||
        (is_decided ? recipe_equal(recipe, &build->live_recipe) : index_accepts(meta, recipe)))
        return !build->must_restart;
    build->info->ii_BrokenHotChain = true;
    return false;
}

static void add_row(Relation index, ItemPointer tid, Datum *values, bool *nulls, bool is_alive,
                    void *state)
{
    Build *build = state;

    if (build->must_restart)
        return;

    MemoryContext caller = MemoryContextSwitchTo(build->row_context);
    const Descriptor *descriptor = nulls[0] ? NULL : value_from_datum(values[0], VALUE_DESCRIPTOR);

    if (descriptor == NULL || belongs(build, &descriptor->recipe, is_alive)) {
        index_add_row(&build->writer, tid, descriptor);
        pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_DONE, (int64)++build->rows);
    }
    MemoryContextSwitchTo(caller);
    MemoryContextReset(build->row_context);
}

/* Returns the count of heap rows. */
static double load_rows(Build *build, Relation heap, Relation index)
{
    build->rows = 0;
    build->must_restart = false;
    meta_create(index, MAIN_FORKNUM);
    writer_open(&build->writer, index, true);

    double heap_rows =
        table_index_build_scan(heap, index, build->info, true, true, add_row, build, NULL);

    writer_close(&build->writer);
    return heap_rows;
}

IndexBuildResult *shape_build(Relation heap, Relation index, IndexInfo *info)
{
    IndexBuildResult *result = palloc(sizeof *result);
    Build build = {.info = info,
                   .row_context = AllocSetContextCreate(
                       CurrentMemoryContext, "shape index build row", ALLOCSET_DEFAULT_SIZES)};

    if (RelationGetNumberOfBlocks(index) != 0)
        elog(ERROR, "index \"%s\" already contains data", RelationGetRelationName(index));

    pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, PHASE_LOADING);
    result->heap_tuples = load_rows(&build, heap, index);
    if (build.must_restart) {
        RelationTruncate(index, 0);
        result->heap_tuples = load_rows(&build, heap, index);
    }
    result->index_tuples = build.rows;
    MemoryContextDelete(build.row_context);

    pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, PHASE_LOGGING);
    if (RelationNeedsWAL(index))
        log_newpage_range(index, MAIN_FORKNUM, 0, RelationGetNumberOfBlocks(index), true);
    return result;
}

void shape_build_empty(Relation index)
{
    meta_create(index, INIT_FORKNUM);
}

char *shape_build_phase_name(int64 phase)
{
    switch (phase) {
    case PROGRESS_CREATEIDX_SUBPHASE_INITIALIZE:
        return "initializing";
    case PHASE_LOADING:
        return "loading rows";
    case PHASE_LOGGING:
        return "writing WAL";
    default:
        return NULL;
    }
}

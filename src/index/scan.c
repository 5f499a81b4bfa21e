/* Turns ORDER BY items into a search, and its rows into tuples. Rows with no distance come last. */
#include "postgres.h"

#include "access/relscan.h"
#include "pgstat.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "index/am.h"

typedef struct Match {
    uint32 row;
    double distances[FLEXIBLE_ARRAY_MEMBER]; /* for each target */
} Match;

typedef struct Cursor {
    MemoryContext context; /* holds everything below, and is reset by a rescan */
    bool has_begun;
    Meta meta;

    /* The items that are not null. The search follows the first, and the others break its ties. */
    int target_count;
    const IndexMethods *methods;
    void *search;
    List *matches; /* those at the current distance, nearest last */

    RosterId unlisted_roster; /* the next roster whose rows have no distance */
    BlockNumber next_page;
    ItemPointerData *tids;
    int tid_count;
} Cursor;

IndexScanDesc shape_begin_scan(Relation index, int key_count, int order_count)
{
    IndexScanDesc scan = RelationGetIndexScan(index, key_count, order_count);
    Cursor *state = palloc0(sizeof *state);

    state->context =
        AllocSetContextCreate(CurrentMemoryContext, "shape index scan", ALLOCSET_DEFAULT_SIZES);
    scan->xs_orderbyvals = palloc0(sizeof(Datum) * (size_t)order_count);
    scan->xs_orderbynulls = palloc0(sizeof(bool) * (size_t)order_count);
    scan->opaque = state;
    return scan;
}

void shape_rescan(IndexScanDesc scan, ScanKey keys, int key_count, ScanKey orders, int order_count)
{
    Cursor *state = scan->opaque;

    MemoryContextReset(state->context);
    *state = (Cursor){.context = state->context};
    if (orders)
        memmove(scan->orderByData, orders, sizeof *orders * (size_t)scan->numberOfOrderBys);
}

void shape_end_scan(IndexScanDesc scan)
{
    Cursor *state = scan->opaque;

    MemoryContextDelete(state->context);
    pfree(state);
}

static void begin(IndexScanDesc scan, Cursor *state)
{
    /*
     * No pins are held between calls, so only the snapshot protects against reused slots and TIDs.
     */
    if (!IsMVCCSnapshot(scan->xs_snapshot) || scan->xs_want_itup)
        ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                        errmsg("a shape index supports only plain scans under an MVCC snapshot")));
    pgstat_count_index_scan(scan->indexRelation);
#if PG_VERSION_NUM >= 180000
    if (scan->instrument)
        scan->instrument->nsearches++;
#endif

    state->has_begun = true;
    state->next_page = InvalidBlockNumber;
    state->meta = meta_read(scan->indexRelation);
    state->unlisted_roster = ROSTER_VALUES;
    if (state->meta.rosters[ROSTER_VALUES].pages == 0)
        return;

    ScanKey targets = palloc(sizeof *targets * (size_t)scan->numberOfOrderBys);

    for (ScanKey key = scan->orderByData; key < scan->orderByData + scan->numberOfOrderBys; key++) {
        if (!(key->sk_flags & SK_ISNULL)) {
            targets[state->target_count] = *key;
            targets[state->target_count++].sk_argument =
                PointerGetDatum(PG_DETOAST_DATUM_COPY(key->sk_argument));
        }
    }
    if (state->target_count > 0) {
        state->methods = index_methods(scan->indexRelation);
        state->search =
            state->methods->begin(scan->indexRelation, &state->meta, targets, state->target_count);
        state->unlisted_roster = ROSTER_NULLS;
    }
}

/* list_sort() passes no state, so each match ends with a negative distance. */
static int furthest_first(const ListCell *left, const ListCell *right)
{
    const double *a = ((Match *)lfirst(left))->distances, *b = ((Match *)lfirst(right))->distances;

    while (*a == *b && *a >= 0) {
        a++;
        b++;
    }
    return (*a < *b) - (*a > *b);
}

static void find_matches(Cursor *state)
{
    int count = state->target_count;
    Candidate nearest;

    while (state->methods->peek(state->search, &nearest) &&
           (state->matches == NIL ||
            nearest.key == ((Match *)linitial(state->matches))->distances[0])) {
        Match *match = palloc(sizeof(Match) + sizeof(double) * (size_t)(count + 1));

        match->row = nearest.row;
        match->distances[0] = nearest.key;
        for (int i = 1; i < count; i++)
            match->distances[i] = state->methods->distance(state->search, nearest.row, i);
        match->distances[count] = -1;
        state->matches = lappend(state->matches, match);
        state->methods->advance(state->search);
        if (count == 1)
            return;
    }
    list_sort(state->matches, furthest_first);
}

/* With no distances, all items are null. */
static void set_distances(IndexScanDesc scan, const double *distances)
{
    for (int i = 0; i < scan->numberOfOrderBys; i++) {
        bool is_null = distances == NULL || (scan->orderByData[i].sk_flags & SK_ISNULL);

        scan->xs_orderbynulls[i] = is_null;
        scan->xs_orderbyvals[i] = is_null ? 0 : Float8GetDatum(*distances++);
    }
}

static bool next_ranked_row(IndexScanDesc scan, Cursor *state)
{
    for (bool found = false; !found;) {
        if (state->matches == NIL && state->target_count > 0)
            find_matches(state);
        if (state->matches == NIL)
            return false;

        Match *match = llast(state->matches);

        state->matches = list_delete_last(state->matches);
        found = state->methods->find_tid(state->search, match->row, &scan->xs_heaptid);
        set_distances(scan, match->distances);
        pfree(match);
    }
    return true;
}

static bool next_unranked_row(IndexScanDesc scan, Cursor *state)
{
    if (state->tids == NULL)
        state->tids = palloc(sizeof(ItemPointerData) * ROSTER_MAX_CAPACITY);
    while (state->tid_count == 0) {
        if (state->next_page != InvalidBlockNumber)
            state->tid_count =
                roster_read_page(scan->indexRelation, &state->next_page, state->tids, NULL);
        else if (state->unlisted_roster < ROSTER_COUNT)
            state->next_page = state->meta.rosters[state->unlisted_roster++].first;
        else
            return false;
    }
    scan->xs_heaptid = state->tids[--state->tid_count];
    set_distances(scan, NULL);
    return true;
}

bool shape_get_tuple(IndexScanDesc scan, ScanDirection direction)
{
    Cursor *state = scan->opaque;
    MemoryContext caller = MemoryContextSwitchTo(state->context);

    if (!state->has_begun)
        begin(scan, state);

    bool found = next_ranked_row(scan, state) || next_unranked_row(scan, state);

    scan->xs_recheck = scan->xs_recheckorderby = false;
    MemoryContextSwitchTo(caller);
    return found;
}

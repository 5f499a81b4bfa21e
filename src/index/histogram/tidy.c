/* Rewrites the runs in which many rows have died. */
#include "postgres.h"

#include "utils/memutils.h"

#include "index/histogram/histogram.h"

/* A stretch of runs is rewritten when one view in this many is dead. */
#define DEAD_ONE_IN 8

static int by_serial(const void *a, const void *b)
{
    return (*(const uint64 *)a > *(const uint64 *)b) - (*(const uint64 *)a < *(const uint64 *)b);
}

/* Under the lock no insert is half done, so an older row that is on no roster page is dead. */
static Survivors find_survivors(Relation index)
{
    RosterRow listed[ROSTER_MAX_CAPACITY];
    Writer writer;

    writer_open(&writer, index);
    writer_close(&writer);

    const Roster *roster = &writer.meta.rosters[ROSTER_VALUES];
    uint64 *serials =
        palloc_extended(sizeof *serials * SERIALS_PER_PAGE * roster->pages, MCXT_ALLOC_HUGE);
    BlockNumber block = roster->first;
    size_t count = 0;

    for (uint32 page = 0; page < roster->pages; page++)
        for (int i = roster_read_page(index, &block, listed, NULL); i-- > 0;)
            serials[count++] = listed[i].serial;
    qsort(serials, count, sizeof *serials, by_serial);
    return (Survivors){serials, count, writer.meta.rows_added};
}

static uint32 live_views(Relation index, const Run *run, const Survivors *survivors)
{
    const RunRow *rows = run_load_rows(index, run);
    uint32 views = 0;

    for (uint32 i = 0; i < run->header.row_count; i++)
        views += survives(survivors, rows[i].serial) ? rows[i].views : 0;
    return views;
}

/* Deals with the first stretch of runs from a serial on, and returns the serial after it. */
static uint64 tidy_stretch(Writer *writer, const Survivors *survivors, uint64 from)
{
    Chain chain = chain_read(writer);
    Run *kept = palloc(sizeof *kept * (size_t)chain.count);
    size_t live = 0, all = 0, bytes = 0;
    int first = 0, end, kept_count = 0;

    while (first < chain.count && chain.runs[first].header.last_serial < from)
        first++;
    for (end = first; end < chain.count; end++) {
        const Run *run = &chain.runs[end];
        uint32 views = live_views(writer->index, run, survivors);

        bytes += views ? run_bytes(run) : 0;
        if (end > first && (live + views > MAX_RUN_VIEWS || bytes > MAX_RUN_BYTES))
            break;
        live += views;
        all += run->header.view_count;
        if (views)
            kept[kept_count++] = *run;
    }
    if (end == first)
        return PG_UINT64_MAX;
    if ((all - live) * DEAD_ONE_IN >= all) {
        Inverted *sources = palloc(sizeof *sources * (size_t)kept_count);

        for (int i = 0; i < kept_count; i++)
            sources[i] = run_load(writer->index, &kept[i]);
        chain_replace(writer, &chain, first, end - first, sources, kept_count, survivors);
    }
    return chain.runs[end - 1].header.last_serial + 1;
}

void histogram_tidy(Relation index)
{
    Survivors survivors = find_survivors(index);
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "shape index tidy", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);

    /* Inserts get their turn between stretches. */
    for (uint64 from = 0; from < survivors.known_below; MemoryContextReset(context)) {
        Writer writer;

        writer_open(&writer, index);
        from = tidy_stretch(&writer, &survivors, from);
        writer_close(&writer);
    }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(context);
    pfree((void *)survivors.serials);
}

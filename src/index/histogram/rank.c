/* A search reads, in each run, only the postings of the query's words. */
#include "postgres.h"

#include "base/sort.h"
#include "distance/kld.h"
#include "index/histogram/histogram.h"
#include "pg/bovw_datum.h"

#define LOOKAHEAD 2

/* One view of a query. */
typedef struct Probe {
    int key;
    int32 own;
    uint32 *terms; /* each word in the high half and its count in the low, so in page order */
    int term_count;
    const Masses *masses;
} Probe;

typedef struct Pass {
    Probe *probes;
    int probe_count;
    Masses stored_masses;
    RunReader reader;
    RunHeader header;
    uint32 (*spans)[2]; /* where each term's postings start and end */
} Pass;

static void add_probes(Pass *pass, const Histogram *query, int key)
{
    Masses *masses = palloc0(sizeof *masses);
    const View *view = first_view(query);

    masses_init(masses, query->total);
    for (int i = 0; i < query->views; i++, view = next_view(view)) {
        size_t room = (size_t)((const uint16 *)next_view(view) - (const uint16 *)view);
        Probe probe = {key, kld_own(masses, view), palloc(2 * sizeof(uint32) * room), 0, masses};

        EACH_GROUP (group, view)
            for (int j = 0; j < group->length; j++)
                probe.terms[probe.term_count++] = (uint32)group->items[j] << 16 | group->count;
        sort_keys(probe.terms, probe.terms + room, (size_t)probe.term_count);
        pass->probes[pass->probe_count++] = probe;
    }
}

static void subtract_postings(const Pass *pass, Mass asked, const uint16 *postings, size_t length,
                              int32 *restrict sums)
{
    for (const CountGroup *group = (const CountGroup *)postings;
         (const uint16 *)group < postings + length; group = next_group(group)) {
        int32 shared = kld_shared(mass_of(&pass->stored_masses, group->count), asked);
        const uint16 *views = group->items;

#pragma GCC unroll 8
        for (int i = 0, count = group->length; i < count; i++)
            sums[views[i]] -= shared;
    }
}

static size_t start_of(const uint32 span[2])
{
    return POSTINGS_AT + sizeof(uint16) * span[0];
}

static size_t size_of(const uint32 span[2])
{
    return sizeof(uint16) * (span[1] - span[0]);
}

/* Sets each view's divergence from the probe, less the probe's own sum. */
static void score_views(Pass *pass, const Probe *probe, int32 *sums, uint16 *postings)
{
    run_read(&pass->reader, own_at(&pass->header), sums, sizeof *sums * pass->header.view_count);
    for (int i = 0; i < probe->term_count; i++)
        run_read(&pass->reader,
                 directory_at(&pass->header) + sizeof(uint32) * (probe->terms[i] >> 16),
                 pass->spans[i], sizeof pass->spans[i]);

    /* Lists are scattered, so each is fetched while those before it are added up. */
    RunReader readers[LOOKAHEAD];

    for (int i = 0; i < LOOKAHEAD; i++)
        readers[i] = (RunReader){.index = pass->reader.index, .link = pass->reader.link};
    for (int i = -LOOKAHEAD; i < probe->term_count && !pass->reader.is_overtaken; i++) {
        RunReader *reader = &readers[(i + LOOKAHEAD) % LOOKAHEAD];

        if (i >= 0) {
            run_read(reader, start_of(pass->spans[i]), postings, size_of(pass->spans[i]));
            pass->reader.is_overtaken = reader->is_overtaken;
        }
        if (i + LOOKAHEAD < probe->term_count)
            run_prefetch(reader, start_of(pass->spans[i + LOOKAHEAD]),
                         size_of(pass->spans[i + LOOKAHEAD]));
        if (i >= 0 && !reader->is_overtaken)
            subtract_postings(pass, mass_of(probe->masses, (uint16)probe->terms[i]), postings,
                              size_of(pass->spans[i]) / sizeof *postings, sums);
    }
    for (int i = 0; i < LOOKAHEAD; i++)
        run_release(&readers[i]);
}

static void reserve_rows(Ranking *ranking, size_t more)
{
    if (ranking->count + more <= ranking->capacity)
        return;
    ranking->capacity = 2 * (ranking->count + more);
    ranking->serials = repalloc_huge(ranking->serials, sizeof(uint64) * ranking->capacity);
    ranking->divergences = repalloc_huge(ranking->divergences, sizeof(int32) * ranking->capacity *
                                                                   (size_t)ranking->key_count);
}

/* Appends the run's rows from a serial on, unless the run is overtaken. */
static void rank_run(Pass *pass, uint64 from, Ranking *ranking)
{
    uint32 row_count = pass->header.row_count, skipped = 0;
    size_t keys = (size_t)ranking->key_count;
    RunRow *rows = palloc(sizeof *rows * row_count);
    int32 *sums = palloc(sizeof *sums * pass->header.view_count);
    uint16 *postings = palloc(3 * sizeof *postings * pass->header.view_count);

    run_read(&pass->reader, rows_at(&pass->header), rows, sizeof *rows * row_count);
    reserve_rows(ranking, row_count);

    int32 *best = ranking->divergences + ranking->count * keys;

    for (size_t i = 0; i < row_count * keys; i++)
        best[i] = PG_INT32_MAX;
    for (const Probe *probe = pass->probes; probe < pass->probes + pass->probe_count; probe++) {
        score_views(pass, probe, sums, postings);
        if (pass->reader.is_overtaken)
            break;
        for (uint32 row = 0, view = 0; row < row_count; view += rows[row++].views) {
            int32 least = PG_INT32_MAX, *kept = &best[row * keys + (size_t)probe->key];

            for (uint32 i = 0; i < rows[row].views; i++)
                least = Min(least, sums[view + i]);
            *kept = Min(*kept, least + probe->own);
        }
    }

    if (!pass->reader.is_overtaken) {
        while (rows[skipped].serial < from)
            skipped++;
        memmove(best, best + skipped * keys, sizeof *best * (row_count - skipped) * keys);
        for (uint32 row = skipped; row < row_count; row++)
            ranking->serials[ranking->count++] = rows[row].serial;
    }
    pfree(postings);
    pfree(sums);
    pfree(rows);
}

/*
 * A merge may reuse a run's blocks at any time. What is ranked by then stays true, and the rest is
 * in the new chain, so the search takes that up where it had got to.
 */
static void rank_chain(Pass *pass, Relation index, const Meta *meta, Ranking *ranking)
{
    RunLink link = meta->first_run;
    uint64 from = 0, last_overtaken = 0;

    /* Rows added since the metapage was read are ones that the snapshot cannot see. */
    while (link.number && from < meta->rows_added) {
        pass->reader = (RunReader){.index = index, .link = link};
        run_read(&pass->reader, 0, &pass->header, sizeof pass->header);
        if (!pass->reader.is_overtaken && pass->header.last_serial >= from)
            rank_run(pass, from, ranking);
        run_release(&pass->reader);

        if (!pass->reader.is_overtaken) {
            from = Max(from, pass->header.last_serial + 1);
            link = pass->header.next;
        } else if (link.number != last_overtaken) {
            elog(DEBUG1, "resuming a search that a merge overtook");
            last_overtaken = link.number;
            link = meta_read(index).first_run;
        } else {
            raise_corrupt_index(index, psprintf("has an invalid run at block %u", link.block));
        }
    }
}

static void queue_listed_rows(Relation index, const Roster *roster, Ranking *ranking)
{
    RosterRow listed[ROSTER_MAX_CAPACITY];
    BlockNumber block = roster->first;
    size_t row = 0;

    ranking->tids = palloc_extended(sizeof *ranking->tids * ranking->count, MCXT_ALLOC_HUGE);
    for (uint32 page = 0; page < roster->pages; page++) {
        int count = roster_read_page(index, &block, listed, NULL);

        for (int i = 0; i < count; i++) {
            /* Until slots are reused, each row follows the last. */
            if (++row >= ranking->count || ranking->serials[row] != listed[i].serial)
                row = keys_find(ranking->serials, ranking->count, listed[i].serial);
            if (row == ranking->count || ranking->serials[row] != listed[i].serial)
                continue;
            ranking->tids[row] = listed[i].tid;
            queue_push(
                &ranking->queue,
                (Ranked){kld_to_distance(ranking->divergences[row * (size_t)ranking->key_count]),
                         row, true});
        }
    }
}

void *histogram_rank(Relation index, const Meta *meta, Quest *quest)
{
    int key_count = quest->count;
    HistogramIdentity identity = histogram_identity(&meta->identity);
    Ranking *ranking = palloc(sizeof *ranking);
    Pass pass = {.probes = palloc(sizeof(Probe) * MAX_VIEWS * (size_t)key_count)};
    int most_terms = 0;

    for (int key = 0; key < key_count; key++) {
        const Histogram *query = histogram_from_datum(quest->goals[key].value);

        require_same_vocabulary(&identity.vocabulary, &query->vocabulary);
        add_probes(&pass, query, key);
    }
    for (int i = 0; i < pass.probe_count; i++)
        most_terms = Max(most_terms, pass.probes[i].term_count);
    pass.spans = palloc(sizeof *pass.spans * (size_t)most_terms);
    masses_init(&pass.stored_masses, (int)identity.total);

    *ranking = (Ranking){.serials = palloc(0), .divergences = palloc(0), .key_count = key_count};
    quest->is_in_order = true;
    rank_chain(&pass, index, meta, ranking);
    queue_listed_rows(index, &meta->rosters[ROSTER_VALUES], ranking);
    return ranking;
}

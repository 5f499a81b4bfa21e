/* Vacuum frees roster slots, and then lets the operator class reclaim what it kept for them. */
#include "postgres.h"

#include "commands/vacuum.h"

#include "index/am.h"
#include "index/roster.h"

#if PG_VERSION_NUM >= 180000
#define vacuum_delay_point() vacuum_delay_point(false)
#endif

typedef struct Sweep {
    IndexVacuumInfo *info;
    IndexBulkDeleteResult *stats;
    IndexBulkDeleteCallback is_dead; /* NULL to count only */
    void *state;
} Sweep;

static void remove_dead_rows(const Sweep *sweep, Buffer buffer)
{
    GenericXLogState *record = NULL;
    Page page = BufferGetPage(buffer);

    for (int number = 0; number < roster_header(page)->capacity; number++) {
        ItemPointer tid = &roster_tids(page)[number];

        if (!ItemPointerIsValid(tid) || !sweep->is_dead(tid, sweep->state))
            continue;
        if (record == NULL) {
            record = GenericXLogStart(sweep->info->index);
            page = GenericXLogRegisterBuffer(record, buffer, 0);
        }
        ItemPointerSetInvalid(&roster_tids(page)[number]);
        roster_header(page)->used--;
        sweep->stats->tuples_removed++;
    }
    if (record)
        GenericXLogFinish(record);
}

/* Returns the first page with a free slot. */
static BlockNumber sweep_roster(const Sweep *sweep, BlockNumber block)
{
    BlockNumber first_with_room = InvalidBlockNumber;

    while (block != InvalidBlockNumber) {
        vacuum_delay_point();

        Buffer buffer = ReadBufferExtended(sweep->info->index, MAIN_FORKNUM, block, RBM_NORMAL,
                                           sweep->info->strategy);
        const RosterHeader *header = roster_header(BufferGetPage(buffer));

        LockBuffer(buffer, sweep->is_dead ? BUFFER_LOCK_EXCLUSIVE : BUFFER_LOCK_SHARE);
        if (sweep->is_dead)
            remove_dead_rows(sweep, buffer);
        sweep->stats->num_index_tuples += header->used;
        if (header->used < header->capacity)
            first_with_room = Min(first_with_room, block);
        block = header->next;
        UnlockReleaseBuffer(buffer);
    }
    return first_with_room;
}

static void offer_room(Relation index, RosterId id, BlockNumber block)
{
    Writer writer;

    writer_open(&writer, index, false);
    if (block < writer.meta.rosters[id].first_with_room) {
        writer.meta.rosters[id].first_with_room = block;
        writer_save_meta(&writer);
    }
    writer_close(&writer);
}

IndexBulkDeleteResult *shape_bulk_delete(IndexVacuumInfo *info, IndexBulkDeleteResult *stats,
                                         IndexBulkDeleteCallback is_dead, void *state)
{
    Sweep sweep = {info, stats ? stats : palloc0(sizeof *stats), is_dead, state};
    Meta meta = meta_read(info->index);

    sweep.stats->num_index_tuples = 0;
    for (RosterId id = 0; id < ROSTER_COUNT; id++)
        offer_room(info->index, id, sweep_roster(&sweep, meta.rosters[id].first));
    sweep.stats->num_pages = RelationGetNumberOfBlocks(info->index);
    return sweep.stats;
}

IndexBulkDeleteResult *shape_vacuum_cleanup(IndexVacuumInfo *info, IndexBulkDeleteResult *stats)
{
    if (info->analyze_only)
        return stats;
    if (index_methods(info->index)->tidy)
        index_methods(info->index)->tidy(info->index);
    if (stats == NULL)
        return shape_bulk_delete(info, NULL, NULL, NULL);
    stats->num_pages = RelationGetNumberOfBlocks(info->index);
    return stats;
}

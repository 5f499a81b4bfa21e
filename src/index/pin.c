#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "index/pin.h"

#if PG_VERSION_NUM < 160000
#define rd_locator rd_node
#endif

/*
 * A pin through a hint does not count as a use of the page, so one in this many goes the long way.
 */
#define REFRESH 16

/* 2 MB of hints, which cover 4 GB of pages. A new session pays for clearing them. */
#define MAX_HINTS (1 << 19)

/* ReadRecentBuffer() checks what a buffer holds, so a stale or colliding hint does no harm. */
static Buffer *hint_for(Relation index, BlockNumber block)
{
    static Buffer *hints;
    static uint32 count;

    if (hints == NULL) {
        count = pg_nextpower2_32((uint32)Min(NBuffers, MAX_HINTS));
        hints = MemoryContextAllocZero(TopMemoryContext, count * sizeof *hints);
    }
    return &hints[(murmurhash32(RelationGetRelid(index)) + block) & (count - 1)];
}

Buffer pin_page(Relation index, BlockNumber block)
{
    static uint32 pins;
    Buffer *hint = hint_for(index, block);

    if (RelationUsesLocalBuffers(index))
        return ReadBuffer(index, block);
    if (*hint != InvalidBuffer && murmurhash32(pins++) % REFRESH != 0 &&
        ReadRecentBuffer(index->rd_locator, MAIN_FORKNUM, block, *hint)) {
        pgstat_count_buffer_read(index);
        pgstat_count_buffer_hit(index);
        return *hint;
    }
    return *hint = ReadBuffer(index, block);
}

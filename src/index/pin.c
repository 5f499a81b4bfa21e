#include "postgres.h"

#include "common/hashfn.h"
#include "pgstat.h"

#include "index/pin.h"

#if PG_VERSION_NUM < 160000
#define rd_locator rd_node
#endif

#define HINTS 65536

/* A pin through a hint does not count as a use of the page, so one in this many goes the long way.
 */
#define REFRESH 16

Buffer pin_page(Relation index, BlockNumber block)
{
    /* ReadRecentBuffer() checks what a buffer holds, so a stale or colliding hint does no harm. */
    static Buffer hints[HINTS];
    static uint32 pins;
    Buffer *hint = &hints[(murmurhash32(RelationGetRelid(index)) + block) % HINTS];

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

/* Pins pages for reading. */
#pragma once

#include "storage/bufmgr.h"
#include "utils/rel.h"

/*
 * As ReadBuffer(), but first tries the buffer that the page was in last time. A search touches
 * about a thousand scattered pages, and looking them up in the shared table costs more than reading
 * them.
 */
Buffer pin_page(Relation index, BlockNumber block);

static inline Buffer read_shared(Relation index, BlockNumber block)
{
    Buffer buffer = pin_page(index, block);

    LockBuffer(buffer, BUFFER_LOCK_SHARE);
    return buffer;
}

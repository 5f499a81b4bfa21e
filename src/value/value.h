/* What all stored types share. */
#pragma once

#include <stddef.h>

#include "base/failure.h"

/* The first byte after a value's length word. */
#define FORMAT_VERSION 1

/* Gives zeroed memory, and never returns NULL. */
typedef void *(*Allocate)(size_t size);

static inline bool version_check(long version, Failure *failure)
{
    return version == FORMAT_VERSION ||
           fail(failure, FAILURE_UNSUPPORTED,
                "The value has format version %ld, and this release reads version %d.", version,
                FORMAT_VERSION);
}

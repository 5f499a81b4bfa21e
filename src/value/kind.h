/* What the server knows about each kind of descriptor. */
#pragma once

#include <stdint.h>

typedef enum KindId {
#define KIND(name, dimensions) KIND_##name,
#include "value/kinds.def"
#undef KIND
    KIND_COUNT
} KindId;

enum {
#define KIND(name, dimensions) DIMENSIONS_##name = (dimensions),
#include "value/kinds.def"
#undef KIND
};

typedef struct Kind {
    const char *name;
    int dimensions;
} Kind;

extern const Kind kinds[KIND_COUNT];

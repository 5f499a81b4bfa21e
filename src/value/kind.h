/* What the server knows about each kind of descriptor. */
#pragma once

#include <stdint.h>

typedef enum KindId {
#define KIND(name, ...) KIND_##name,
#include "value/kinds.def"
#undef KIND
    KIND_COUNT
} KindId;

enum {
#define KIND(name, dimensions, ...) DIMENSIONS_##name = (dimensions),
#include "value/kinds.def"
#undef KIND
};

#define KIND_MAX_DIMENSIONS 512

#define KIND(name, dimensions, ...) _Static_assert((dimensions) <= KIND_MAX_DIMENSIONS, #name);
#include "value/kinds.def"
#undef KIND

typedef struct Kind {
    const char *name;
    double weight;
    int dimensions;
    uint16_t zero; /* the stored value that stands for 0 */
} Kind;

extern const Kind kinds[KIND_COUNT];

#include "postgres.h"

#include "utils/builtins.h"

#include "pg/collection.h"
#include "pg/datum.h"

typedef struct Reading {
    Collection collection;
    size_t capacity;
    MemoryContext context;
} Reading;

static void add_member(const Descriptor *descriptor, const text *label, void *state)
{
    Reading *reading = state;
    Collection *collection = &reading->collection;
    MemoryContext caller = MemoryContextSwitchTo(reading->context);
    size_t size = VARSIZE(descriptor) - sizeof *descriptor;

    if (collection->count == 0)
        collection->recipe = descriptor->recipe;
    require_same_recipe(&collection->recipe, &descriptor->recipe);
    if (collection->count == reading->capacity) {
        reading->capacity *= 2;
        collection->members =
            repalloc_huge(collection->members, reading->capacity * sizeof(Member));
    }
    collection->members[collection->count++] = (Member){
        memcpy(palloc(size), descriptor->values, size), label ? text_to_cstring(label) : NULL};
    MemoryContextSwitchTo(caller);
}

static int compare_labels(const Member *a, const Member *b)
{
    return a->label && b->label ? strcmp(a->label, b->label) : !a->label - !b->label;
}

/* By content within a class, so that the order of the rows cannot matter. */
static int compare_members(const void *left, const void *right, void *size)
{
    const Member *a = left, *b = right;
    int order = compare_labels(a, b);

    return order ? order : memcmp(a->values, b->values, *(size_t *)size);
}

Collection collection_read(FunctionCallInfo fcinfo, Oid relation, ReferenceRows rows)
{
    Reading reading = {{.members = palloc(sizeof(Member))}, 1, CurrentMemoryContext};
    Collection *collection = &reading.collection;

    reference_scan(fcinfo, relation, rows, add_member, &reading);

    size_t size = (size_t)recipe_dimensions(&collection->recipe) * sizeof(uint16_t);

    qsort_interruptible(collection->members, collection->count, sizeof(Member), compare_members,
                        &size);
    return *collection;
}

size_t collection_class_end(const Collection *collection, size_t first)
{
    size_t end = first + 1;

    while (end < collection->count &&
           compare_labels(&collection->members[first], &collection->members[end]) == 0)
        end++;
    return end;
}

#include "postgres.h"

#include "utils/memutils.h"

#include "index/descriptor/node.h"

static void measure(const Recipe *recipe, SegmentShape *shape)
{
    const Layout *layout = &shape->metric.layout;

    metric_init(&shape->metric, recipe);

    int value_bytes = layout->dimensions * (int)sizeof(uint16_t);

    shape->rows = Min(Max(SEGMENT_BYTES / value_bytes, 8), ROSTER_MAX_CAPACITY);
    shape->blocks = 1;
    shape->fine = shelf_add(&shape->blocks, shape->rows, sketch_bytes(layout, SKETCH_FINE));
    shape->values = shelf_add(&shape->blocks, shape->rows, value_bytes);
    shape->sketch_fingerprint = sketch_fingerprint(layout);

    shape->coarse_bytes = sketch_bytes(layout, SKETCH_COARSE);
    if (shape->coarse_bytes > MAX_COARSE_BYTES)
        elog(ERROR, "the coarse code of this recipe is too long");
    shape->coarse = sketch_probe(
        &shape->metric, SKETCH_COARSE, palloc0((size_t)value_bytes),
        MemoryContextAlloc(TopMemoryContext, sketch_probe_space(layout, SKETCH_COARSE)));
    shape->coarse_unit = sketch_unit(&shape->metric);
    node_measure(shape, recipe->kind_count);
}

const SegmentShape *segment_shape(const Recipe *recipe)
{
    static struct Known {
        Recipe recipe;
        SegmentShape shape;
        struct Known *next;
    } * all;
    struct Known *known = all;

    while (known && !recipe_equal(&known->recipe, recipe))
        known = known->next;
    if (known == NULL) {
        known = MemoryContextAlloc(TopMemoryContext, sizeof *known);
        known->recipe = *recipe;
        measure(recipe, &known->shape);
        known->next = all;
        all = known;
    }
    return &known->shape;
}

Forms forms_make(const SegmentShape *shape, const uint16_t *values)
{
    size_t value_bytes = (size_t)shape->values.record_bytes;
    uint8_t *block =
        palloc(value_bytes + (size_t)shape->coarse_bytes + (size_t)shape->fine.record_bytes);
    Forms forms = {block + value_bytes, block + value_bytes + shape->coarse_bytes,
                   memcpy(block, values, value_bytes)};

    sketch_encode(&shape->metric.layout, SKETCH_COARSE, values, forms.coarse);
    sketch_encode(&shape->metric.layout, SKETCH_FINE, values, forms.fine);
    return forms;
}

void segment_write(Writer *writer, const SegmentShape *shape, Slot slot, const Forms *forms)
{
    shelf_write(writer, &shape->fine, slot, forms->fine);
    shelf_write(writer, &shape->values, slot, forms->values);
}

#include "shapes.h"

static const ShapeClass *class_of(uint64_t number)
{
    const ShapeClass *lists[] = {machine_parts, household_things, creatures_and_vehicles};
    uint64_t count = 0;

    for (;;) {
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            for (const ShapeClass *shape = lists[i]; shape->label; shape++)
                if (count++ == number)
                    return shape;
        number %= MAX_OF(count, 1);
        count = 0;
    }
}

const char *shape_generate(uint64_t seed, uint64_t number, Mesh *mesh)
{
    const ShapeClass *shape = class_of(number);
    Modeller m = {.random = {seed}};

    m.random.state = random_bits(&m.random) + number;
    m.random.state = random_bits(&m.random);
    m.detail = 4 * pick(&m, 3, 8);
    shape->build(&m);
    scatter(&m);
    *mesh = m.mesh;
    return shape->label;
}

/*
 * The binary form of descriptors: the stored fields in order, big-endian, without the length word
 * or padding.
 */
#include "value/descriptor_io.h"
#include "value/wire.h"

#define HEADER_BYTES (1 + sizeof(Recipe) + sizeof(Measures) + 1)

static size_t values_bytes(const Recipe *recipe)
{
    return (size_t)recipe_dimensions(recipe) * sizeof(uint16_t);
}

static size_t weights_bytes(const Recipe *recipe, ValueType type)
{
    return type == VALUE_QUERY ? (size_t)recipe_components(recipe) * sizeof(double) : 0;
}

size_t value_binary_size(const Recipe *recipe, ValueType type)
{
    return HEADER_BYTES + values_bytes(recipe) + weights_bytes(recipe, type);
}

void value_to_binary(const Descriptor *value, ValueType type, uint8_t *bytes)
{
    put(&bytes, &value->version, 1, 1);
    put(&bytes, &value->recipe, sizeof(Recipe), 1);
    put(&bytes, &value->measures, sizeof(Measures), sizeof(float));
    put(&bytes, &value->mirrored, 1, 1);
    put(&bytes, value->values, values_bytes(&value->recipe), sizeof(uint16_t));
    if (type == VALUE_QUERY) {
        double weights[RECIPE_MAX_COMPONENTS];

        query_get_weights(value, weights);
        put(&bytes, weights, weights_bytes(&value->recipe, type), sizeof(double));
    }
}

static bool read_header(const uint8_t **bytes, size_t size, ValueType type, Descriptor *header,
                        Failure *failure)
{
    if (size > 0 && !version_check(**bytes, failure))
        return false;
    if (size < HEADER_BYTES)
        return fail(failure, FAILURE_MALFORMED, "The value has only %zu bytes.", size);
    get(bytes, &header->version, 1, 1);
    get(bytes, &header->recipe, sizeof(Recipe), 1);
    get(bytes, &header->measures, sizeof(Measures), sizeof(float));
    get(bytes, &header->mirrored, 1, 1);
    if (!descriptor_check(header, failure))
        return false;
    if (size != value_binary_size(&header->recipe, type))
        return fail(failure, FAILURE_MALFORMED,
                    "The value has %zu bytes, but the recipe \"%s\" needs %zu.", size,
                    recipe_name(&header->recipe).text, value_binary_size(&header->recipe, type));
    return true;
}

Descriptor *value_from_binary(const uint8_t *bytes, size_t size, ValueType type, Allocate allocate,
                              Failure *failure)
{
    Descriptor header = {0};
    double weights[RECIPE_MAX_COMPONENTS];

    if (!read_header(&bytes, size, type, &header, failure))
        return NULL;

    Descriptor *value = allocate(value_size(&header.recipe, type));

    *value = header;
    get(&bytes, value->values, values_bytes(&header.recipe), sizeof(uint16_t));
    if (type == VALUE_QUERY) {
        get(&bytes, weights, weights_bytes(&header.recipe, type), sizeof(double));
        if (!weights_check(weights, recipe_components(&header.recipe), failure))
            return NULL;
        query_set_weights(value, weights);
    }
    return value;
}

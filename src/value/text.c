/*
 * The text form: v1 RECIPE (MEASURES,MIRRORED) [VALUES] [VALUES] ... {WEIGHTS}
 *
 * PostgreSQL keeps LC_NUMERIC at "C", so printf and strtod use a decimal point.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "value/codec.h"

#define BLANKS " \t\r\n"

typedef struct Parser {
    const char *start, *at;
    Failure *failure;
} Parser;

static inline void skip_blanks(Parser *parser)
{
    if ((unsigned char)*parser->at <= ' ')
        parser->at += strspn(parser->at, BLANKS);
}

static bool fail_expecting(Parser *parser, const char *expected)
{
    return fail(parser->failure, FAILURE_MALFORMED, "Expected %s at character %td%s.", expected,
                parser->at - parser->start + 1, *parser->at ? "" : ", where the text ends");
}

static inline bool expect(Parser *parser, char symbol)
{
    skip_blanks(parser);
    if (*parser->at != symbol)
        return fail_expecting(parser, (char[]){'"', symbol, '"', '\0'});
    parser->at++;
    return true;
}

static inline bool read_uint16(Parser *parser, uint16_t *value)
{
    unsigned number = 0;

    skip_blanks(parser);

    const char *c = parser->at;

    for (; *c >= '0' && *c <= '9' && number <= UINT16_MAX; c++)
        number = number * 10 + (unsigned)(*c - '0');
    if (c == parser->at || number > UINT16_MAX)
        return fail_expecting(parser, "a whole number up to 65535");
    parser->at = c;
    *value = (uint16_t)number;
    return true;
}

/* Reads `count` numbers between the opening symbol and the closing one. */
static bool read_numbers(Parser *parser, const char symbols[2], double *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        char *end;

        if (!expect(parser, (char)(i ? ',' : symbols[0])))
            return false;
        numbers[i] = strtod(parser->at, &end);
        if (end == parser->at)
            return fail_expecting(parser, "a number");
        parser->at = end;
    }
    return expect(parser, symbols[1]);
}

static bool read_header(Parser *parser, Descriptor *header)
{
    uint16_t version = 0;
    double n[6];

    if (!expect(parser, 'v') || !read_uint16(parser, &version) ||
        !version_check(version, parser->failure))
        return false;
    skip_blanks(parser);

    size_t length = strcspn(parser->at, BLANKS "(");

    if (!recipe_parse(parser->at, length, &header->recipe, parser->failure))
        return false;
    parser->at += length;
    if (!read_numbers(parser, "()", n, 6))
        return false;

    header->version = (uint8_t)version;
    header->measures =
        (Measures){(float)n[0], (float)n[1], {(float)n[2], (float)n[3], (float)n[4]}};
    header->mirrored = n[5] == 0 || n[5] == 1 ? (uint8_t)n[5] : UINT8_MAX;
    return descriptor_check(header, parser->failure);
}

static bool read_body(Parser *parser, ValueType type, Descriptor *value)
{
    double weights[RECIPE_MAX_COMPONENTS];
    Layout layout;

    recipe_layout(&value->recipe, &layout);
    for (const Component *c = layout.components; c < layout.components + layout.count; c++) {
        for (int i = 0; i < c->dimensions; i++)
            if (!expect(parser, i ? ',' : '[') ||
                !read_uint16(parser, &value->values[c->offset + i]))
                return false;
        if (!expect(parser, ']'))
            return false;
    }
    if (type == VALUE_QUERY) {
        if (!read_numbers(parser, "{}", weights, layout.count) ||
            !weights_check(weights, layout.count, parser->failure))
            return false;
        query_set_weights(value, weights);
    }
    skip_blanks(parser);
    return *parser->at == '\0' || fail_expecting(parser, "the end");
}

Descriptor *value_from_text(const char *text, ValueType type, Allocate allocate, Failure *failure)
{
    Parser parser = {text, text, failure};
    Descriptor header = {0};

    if (!read_header(&parser, &header))
        return NULL;

    Descriptor *value = allocate(value_size(&header.recipe, type));

    *value = header;
    return read_body(&parser, type, value) ? value : NULL;
}

static inline char *write_uint16(char *out, unsigned value)
{
    char *end = out + 1 + (value >= 10) + (value >= 100) + (value >= 1000) + (value >= 10000);

    for (char *digit = end; digit > out; value /= 10)
        *--digit = (char)('0' + value % 10);
    return end;
}

char *value_to_text(const Descriptor *value, ValueType type, Allocate allocate)
{
    const Measures *m = &value->measures;
    Layout layout;

    recipe_layout(&value->recipe, &layout);

    size_t size =
        sizeof(RecipeName) + 128 + 6 * (size_t)layout.dimensions + 32 * (size_t)layout.count;
    char *text = allocate(size), *out = text, *end = text + size;

    /* 9 digits restore any float, and 17 any double. */
    out += snprintf(out, size, "v%d %s (%.9g,%.9g,%.9g,%.9g,%.9g,%d)", value->version,
                    recipe_name(&value->recipe).text, m->radius, m->area, m->extents[0],
                    m->extents[1], m->extents[2], value->mirrored);
    for (const Component *c = layout.components; c < layout.components + layout.count; c++) {
        *out++ = ' ';
        for (int i = 0; i < c->dimensions; i++) {
            *out++ = i ? ',' : '[';
            out = write_uint16(out, value->values[c->offset + i]);
        }
        *out++ = ']';
    }
    if (type == VALUE_QUERY) {
        double weights[RECIPE_MAX_COMPONENTS];

        query_get_weights(value, weights);
        for (int i = 0; i < layout.count; i++)
            out += snprintf(out, (size_t)(end - out), "%s%.17g", i ? "," : " {", weights[i]);
        *out = '}';
    }
    return text;
}

#include "report.h"

#include <jansson.h>

#include "text.h"

typedef enum Sort {
    WORDS,
    WHOLE,
    REAL,
    TRUTH
} Sort;

/* The OIDs of built-in types never change. */
static Sort sort_of(const PGresult *rows, int column)
{
    switch (PQftype(rows, column)) {
    case 16:
        return TRUTH;
    case 20:
    case 21:
    case 23:
        return WHOLE;
    case 700:
    case 701:
        return REAL;
    default:
        return WORDS;
    }
}

/* Row -1 is the header. */
static char *shown_text(const PGresult *rows, int row, int column)
{
    if (row < 0)
        return printable(PQfname(rows, column));
    if (sort_of(rows, column) == REAL && !PQgetisnull(rows, row, column))
        return formatted("%.4f", strtod(PQgetvalue(rows, row, column), NULL));
    return printable(PQgetvalue(rows, row, column));
}

/* 0 for a column that has nothing in it. */
static int column_width(const PGresult *rows, int column)
{
    int width = 0;

    for (int row = PQntuples(rows) - 1; row >= (width > 0 ? -1 : 0); row--) {
        char *text = shown_text(rows, row, column);

        width = MAX_OF(width, display_width(text));
        free(text);
    }
    return width;
}

static void print_aligned(const PGresult *rows, int count)
{
    int *widths = reallocate(NULL, (size_t)count, sizeof *widths);

    for (int column = 0; column < count; column++)
        widths[column] = column_width(rows, column);
    for (int row = -1; row < PQntuples(rows) && PQntuples(rows) > 0; row++) {
        for (int column = 0, owed = 0; column < count; column++) {
            char *text = shown_text(rows, row, column);
            int spare = widths[column] - display_width(text);
            int before = sort_of(rows, column) == WORDS ? 0 : spare;

            if (widths[column] > 0 && *text) {
                printf("%*s%s", owed + before, "", text);
                owed = spare - before + 2;
            } else if (widths[column] > 0) {
                owed += widths[column] + 2;
            }
            free(text);
        }
        putchar('\n');
    }
    free(widths);
}

static void print_csv(const PGresult *rows, int count)
{
    for (int row = -1; row < PQntuples(rows); row++) {
        for (int column = 0; column < count; column++) {
            if (row < 0)
                fputs(PQfname(rows, column), stdout);
            else if (sort_of(rows, column) == WORDS && !PQgetisnull(rows, row, column))
                write_csv_text(stdout, PQgetvalue(rows, row, column));
            else
                fputs(PQgetvalue(rows, row, column), stdout);
            putchar(column + 1 < count ? ',' : '\n');
        }
    }
}

static json_t *json_cell(const PGresult *rows, int row, int column)
{
    const char *text = PQgetvalue(rows, row, column);

    if (PQgetisnull(rows, row, column))
        return json_null();
    switch (sort_of(rows, column)) {
    case TRUTH:
        return json_boolean(*text == 't');
    case WHOLE:
        return json_integer(strtoll(text, NULL, 10));
    case REAL:
        return json_real(strtod(text, NULL));
    default:
        return json_string(text);
    }
}

static void print_json(const PGresult *rows, int count)
{
    putchar('[');
    for (int row = 0; row < PQntuples(rows); row++) {
        json_t *object = json_object();

        for (int column = 0; column < count; column++)
            json_object_set_new(object, PQfname(rows, column), json_cell(rows, row, column));
        fputs(row ? ",\n " : "", stdout);
        json_dumpf(object, stdout, 0);
        json_decref(object);
    }
    puts("]");
}

void report_rows(const PGresult *rows, int shown, int exported, const Options *options)
{
    if (options->json)
        print_json(rows, exported);
    else if (options->csv)
        print_csv(rows, exported);
    else
        print_aligned(rows, shown);
}

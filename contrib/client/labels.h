/* A sheet that gives files their labels. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Label {
    char *file, *label;
    long row;
    bool is_used;
} Label;

typedef struct Labels {
    const char *sheet;
    Label *items; /* sorted by file */
    size_t count;
} Labels;

/* Ends the program if the sheet is unreadable or ambiguous. */
Labels labels_read(const char *sheet, const char *encoding);

/* The label of the longest end of the path that the sheet names, or NULL. */
const char *labels_find(Labels *labels, const char *path);

/* Tells of the rows that no file matched, and frees them all. */
void labels_finish(Labels *labels);

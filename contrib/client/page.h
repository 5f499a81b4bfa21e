/* A self-contained HTML page. It has no script, and its policy forbids any. */
#pragma once

#include "files.h"

typedef struct Page {
    FILE *out;
    const char *path;
    Buffer buffer;
} Page;

/* The title and summary are plain text. Nothing is written to the file until page_close(). */
void page_open(Page *page, const char *path, const char *title, const char *summary);
void page_close(Page *page, bool is_quiet);

/* Writes plain text inside an element. Does nothing for NULL. */
void page_element(Page *page, const char *tag, const char *text);

/* Writes a picture of a mesh or a scan, or a stand-in for one that has no data. */
void page_picture(Page *page, Bytes png);

Bytes draw_picture(Process *worker, Task task, Bytes mesh);

/* What a card shows beside the picture, name and label of a row. */
typedef struct Card {
    char heading[64]; /* of a new section that starts here, or "" */
    char verdict[64];
    const char *relation, *other; /* such as "of" and another name, or NULL */
    bool is_lead;
} Card;

typedef void (*DescribeCard)(const PGresult *rows, int row, Card *card);

/* A page shows at most this many, at about 15 kB each. */
#define MOST_CARDS 2000

/*
 * Adds a card for each of the first `count` rows, which have `id`, `name`, `label` and `path`, and
 * leaves the last section open.
 */
void page_cards(Page *page, const Models *models, const PGresult *rows, int count,
                DescribeCard describe, const Options *options);

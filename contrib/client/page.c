#include "page.h"

#include <errno.h>
#include <resolv.h>

#include "base/embed.h"
#include "pipeline.h"
#include "progress.h"
#include "text.h"

#define PICTURE_SIDE 256

EMBED(page_style, "contrib/client/page.css");

void page_element(Page *page, const char *tag, const char *text)
{
    if (text == NULL)
        return;
    fprintf(page->out, "<%s>", tag);
    write_html(page->out, text);
    fprintf(page->out, "</%s>", tag);
}

void page_open(Page *page, const char *path, const char *title, const char *summary)
{
    buffer_open(&page->buffer);
    page->out = page->buffer.stream;
    page->path = path;
    fprintf(page->out,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\""
            " content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
            "<style>\n%.*s</style>\n",
            (int)EMBEDDED_SIZE(page_style), (const char *)page_style);
    page_element(page, "title", title);
    page_element(page, "h1", title);
    page_element(page, "p", summary);
}

void page_close(Page *page, bool is_quiet)
{
    fputs("\n</html>\n", page->out);

    char *html = buffer_close(&page->buffer);
    FILE *file = fopen(page->path, "w");

    if (file == NULL || fputs(html, file) < 0 || fclose(file) != 0)
        die("could not write %s: %s.", page->path, strerror(errno));
    if (!is_quiet)
        tell("Wrote %s.", page->path);
    free(html);
}

void page_picture(Page *page, Bytes png)
{
    if (png.data == NULL) {
        fputs("<div class=\"absent\">no mesh at hand</div>", page->out);
        return;
    }

    size_t room = png.size / 3 * 4 + 8;
    char *base64 = allocate(room);

    b64_ntop(png.data, png.size, base64, room);
    fprintf(page->out, "<img alt=\"\" src=\"data:image/png;base64,%s\">", base64);
    free(base64);
}

Bytes draw_picture(Process *worker, Task task, Bytes mesh)
{
    Failure failure;

    return worker_run(worker, (Errand){thumbnail_request(task, PICTURE_SIDE), NULL, mesh},
                      &failure);
}

typedef struct Gallery {
    Page *page;
    const Models *models;
    const PGresult *rows;
    int next, count;
    DescribeCard describe;
    Progress progress;
} Gallery;

typedef struct Picture {
    int row;
    Source source;
    Bytes png;
} Picture;

static bool next_picture(void *state, void *item, size_t *bytes)
{
    Gallery *gallery = state;
    int row = gallery->next++;

    if (row < gallery->count)
        *(Picture *)item =
            (Picture){row, source_of_row(gallery->models, cell(gallery->rows, row, "id"), bytes)};
    return row < gallery->count;
}

static void draw(const void *state, void *item, Process *worker)
{
    Picture *picture = item;
    Failure failure;
    Bytes mesh = source_read(&picture->source, &failure);

    if (mesh.data)
        picture->png = draw_picture(worker, TASK_THUMBNAIL, mesh);
    bytes_free(mesh);
}

static void write_card(void *state, void *item)
{
    Gallery *gallery = state;
    Picture *picture = item;
    Page *page = gallery->page;
    const char *path = cell(gallery->rows, picture->row, "path");
    Card card = {0};

    gallery->describe(gallery->rows, picture->row, &card);
    if (*card.heading) {
        fputs(picture->row ? "</div></section>\n<section>" : "<section>", page->out);
        page_element(page, "h2", card.heading);
        fputs("<div class=\"cards\">\n", page->out);
    }
    fprintf(page->out, "<figure%s title=\"", card.is_lead ? " class=\"lead\"" : "");
    write_html(page->out, path ? path : "");
    fputs("\">", page->out);
    page_picture(page, picture->png);
    fputs("<figcaption>", page->out);
    page_element(page, "span", cell(gallery->rows, picture->row, "name"));
    page_element(page, "small", cell(gallery->rows, picture->row, "label"));
    page_element(page, "b", card.verdict);
    if (card.other) {
        char *relation = formatted("%s %s", card.relation, card.other);

        page_element(page, "small", relation);
        free(relation);
    }
    fputs("</figcaption></figure>\n", page->out);
    bytes_free(picture->png);
    source_free(&picture->source);
    progress_step(&gallery->progress);
}

void page_cards(Page *page, const Models *models, const PGresult *rows, int count,
                DescribeCard describe, const Options *options)
{
    static const Stages stages = {sizeof(Picture), next_picture, draw, write_card};
    Gallery gallery = {
        page, models, rows, 0, count, describe, progress_begin("pictures", count, options->quiet)};

    pipeline_run(&stages, &gallery, options->jobs);
}

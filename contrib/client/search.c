/* shapesearch search */
#include "commands.h"
#include "page.h"
#include "report.h"

#define RERANKED 200

static PGresult *search_by_scan(const Models *models, Value scan, const Options *options)
{
    if (!models_have(models, COLUMN_VIEWS))
        die("%s has no column \"views\". Load it again with --views.", models->name);

    char *codebook = models_codebook(models, options->codebook);
    PGresult *rows = select_rows(
        WITH(scan),
        "SELECT row_number() OVER (ORDER BY divergence) AS rank, * FROM"
        " (SELECT %s, m.views <~> (SELECT bovw_scan($1, %s)) AS divergence, %s AS path"
        "  FROM %s m ORDER BY divergence LIMIT %d) nearest WHERE divergence IS NOT NULL",
        models_identity(models), codebook, models_path(models), models->name, options->limit);

    free(codebook);
    return rows;
}

static PGresult *search_by_shape(const Models *models, Value mesh, const Options *options)
{
    char *recipe = models_recipe(models);
    PGresult *rows = select_rows(
        WITH(mesh, text_value(recipe ? recipe : RECIPE_DEFAULT), text_value(models->name)),
        "WITH query AS MATERIALIZED"
        " (SELECT %s FROM shape_extract($1, $2) descriptor, CAST($3 AS regclass) reference),"
        " nearest AS (SELECT %s, m.descriptor <-> (TABLE query) AS distance, m.descriptor, %s AS "
        "path"
        "  FROM %s m ORDER BY distance LIMIT %d)"
        " SELECT row_number() OVER (ORDER BY score, distance) AS rank, id, name, label,"
        "  shape_similarity(descriptor, (TABLE query)) AS similarity, distance, path"
        " FROM (SELECT *, %s AS score FROM nearest WHERE distance IS NOT NULL) scored"
        " ORDER BY rank LIMIT %d",
        options->adaptive ? "shape_adaptive(descriptor, reference)" : "descriptor",
        models_identity(models), models_path(models), models->name,
        options->rerank ? MAX_OF(options->limit, RERANKED) : options->limit,
        options->rerank ? "shape_rerank(descriptor, (TABLE query)) OVER ()" : "0", options->limit);

    free(recipe);
    return rows;
}

static void describe_match(const PGresult *rows, int row, Card *card)
{
    const char *similarity = cell(rows, row, "similarity");

    if (similarity)
        snprintf(card->verdict, sizeof card->verdict, "%d. %.0f%% alike", row + 1,
                 100 * strtod(similarity, NULL));
    else
        snprintf(card->verdict, sizeof card->verdict, "%d. divergence %.2f", row + 1,
                 strtod(cell(rows, row, "divergence"), NULL));
}

static void write_page(const Models *models, const PGresult *rows, Bytes mesh,
                       const Options *options)
{
    const char *name = basename(options->operand);
    int count = MIN_OF(PQntuples(rows), MOST_CARDS);
    char *title = formatted(options->scan ? "What the scan %s shows" : "Models like %s", name);
    char *summary = formatted("The nearest %d in %s%s%s.", count, models->name,
                              options->adaptive ? ", by adaptive weights" : "",
                              options->rerank ? ", re-ranked" : "");
    Process worker = {0};
    Bytes png = draw_picture(&worker, options->scan ? TASK_SCAN_THUMBNAIL : TASK_THUMBNAIL, mesh);
    Page page;

    process_stop(&worker);
    page_open(&page, options->html, title, summary);
    fputs("<div class=\"cards\">\n<figure class=\"lead\">", page.out);
    page_picture(&page, png);
    fputs("<figcaption>", page.out);
    page_element(&page, "span", name);
    fputs("<b>Query</b></figcaption></figure>\n", page.out);
    page_cards(&page, models, rows, count, describe_match, options);
    fputs("</div>", page.out);
    page_close(&page, options->quiet);
    bytes_free(png);
    free(summary);
    free(title);
}

int run_search(const Options *options)
{
    Failure failure;

    database_open(options);
    worker_limits_fetch();

    Models models = models_open(options->table);
    Bytes mesh = read_mesh(options->operand, &failure);

    if (mesh.data == NULL)
        die("could not read %s: %s", options->operand, failure.detail);
    if (mesh.size > MOST_BYTEA)
        die("%s is past the 1 GB that a query can hold.", options->operand);

    PGresult *rows = (options->scan ? search_by_scan : search_by_shape)(
        &models, binary_value(mesh.data, mesh.size), options);

    report_rows(rows, PQnfields(rows) - 1, PQnfields(rows), options);
    if (PQntuples(rows) == 0)
        tell("%s has no models.", models.name);
    if (options->html)
        write_page(&models, rows, mesh, options);
    PQclear(rows);
    bytes_free(mesh);
    free(models.name);
    return EXIT_SUCCESS;
}

/* shapesearch load */
#include <endian.h>
#include <inttypes.h>

#include "commands.h"
#include "files.h"
#include "listing.h"
#include "pipeline.h"
#include "progress.h"
#include "schema.h"
#include "text.h"
#include "value/descriptor_io.h"
#include "writer.h"

#define FETCH_ROWS 256

typedef struct Load {
    const Models *models;
    Recipe recipe;
    Codebook *codebook; /* NULL if the table has no views */
    PGresult *to_do;
    int next;
    Writer writer;
    Progress progress;
    int64_t failed;
} Load;

typedef struct File {
    Row row;
    Failure failure;
} File;

static bool next_file(void *state, void *item, size_t *bytes)
{
    Load *load = state;
    File *file = item;
    uint64_t size;

    if (load->next == PQntuples(load->to_do)) {
        PQclear(load->to_do);
        load->to_do = select_binary(NONE, "FETCH %d FROM to_do", FETCH_ROWS);
        load->next = 0;
    }
    if (PQntuples(load->to_do) == 0)
        return false;
    for (Column i = 0; i <= COLUMN_FILE_TIME; i++) {
        Value value = binary_cell(load->to_do, load->next, columns[i].name);

        if (value.data)
            file->row.values[i] =
                binary_value(memcpy(allocate(value.size + 1), value.data, value.size), value.size);
    }
    memcpy(&size, binary_cell(load->to_do, load->next++, "file_size").data, sizeof size);
    *bytes = models_have(load->models, COLUMN_MESH) ? be64toh(size) : 0;
    return true;
}

static Value make_descriptor(const Load *load, Bytes mesh, Process *worker, Failure *failure)
{
    Bytes result =
        worker_run(worker, (Errand){descriptor_request(&load->recipe), NULL, mesh}, failure);
    size_t size = value_binary_size(&load->recipe, VALUE_DESCRIPTOR);
    uint8_t *binary = result.data ? allocate(size) : NULL;

    if (binary)
        value_to_binary(result.data, VALUE_DESCRIPTOR, binary);
    bytes_free(result);
    return binary_value(binary, size);
}

static Value make_views(const Load *load, Bytes mesh, Process *worker, Failure *failure)
{
    Bytes result = worker_run(
        worker, (Errand){histogram_request(TASK_VIEWS, load->codebook), load->codebook, mesh},
        failure);
    uint8_t *binary = result.data ? allocate(result.size) : NULL;

    if (binary)
        histogram_to_binary(result.data, binary);
    bytes_free(result);
    return binary_value(binary, binary ? result.size - sizeof(uint32_t) : 0);
}

static void extract(const void *state, void *item, Process *worker)
{
    const Load *load = state;
    File *file = item;
    bool is_stored = models_have(load->models, COLUMN_MESH);
    char *path = path_from_text(file->row.values[COLUMN_PATH].data);
    Bytes mesh = read_mesh(path, &file->failure);

    if (is_stored && mesh.size > MOST_BYTEA)
        failure_set(&file->failure, FAILURE_TOO_LARGE, "The column \"mesh\" holds at most 1 GB.");
    if (file->failure.kind == FAILURE_NONE)
        file->row.values[COLUMN_DESCRIPTOR] = make_descriptor(load, mesh, worker, &file->failure);
    if (file->failure.kind == FAILURE_NONE && load->codebook)
        file->row.values[COLUMN_VIEWS] = make_views(load, mesh, worker, &file->failure);
    if (is_stored)
        file->row.values[COLUMN_MESH] = binary_value(mesh.data, mesh.size);
    else
        bytes_free(mesh);
    free(path);
}

static void store(void *state, void *item)
{
    Load *load = state;
    File *file = item;

    if (file->failure.kind == FAILURE_NONE)
        writer_put(&load->writer, file->row);
    else
        writer_skip(&load->writer, file->row, file->failure.detail);
    progress_step(&load->progress);
}

static Recipe parse_recipe(const char *name)
{
    Recipe recipe;
    Failure failure;

    if (!recipe_parse(name, strlen(name), &recipe, &failure))
        die("invalid recipe \"%s\": %s", name, failure.detail);
    return recipe;
}

static void adopt_recipe(Load *load, const char *asked)
{
    char *held = models_recipe(load->models);
    Recipe recipe = held ? parse_recipe(held) : load->recipe;

    if (asked && !recipe_equal(&recipe, &load->recipe))
        die("%s holds descriptors of the recipe \"%s\", and not \"%s\".", load->models->name, held,
            asked);
    load->recipe = recipe;
    free(held);
}

static Codebook *fetch_codebook(const Models *models, const Options *options)
{
    char *sql = models_codebook(models, options->codebook);
    PGresult *row = select_binary(NONE, "SELECT %s AS codebook", sql);
    Value binary = binary_cell(row, 0, "codebook");
    Failure failure;
    Codebook *codebook = codebook_from_binary(binary.data, binary.size, allocate, &failure);

    if (codebook == NULL)
        die("could not read the codebook: %s", failure.detail);
    PQclear(row);
    free(sql);
    return codebook;
}

static void summarise(const Load *load, const Listing *listing, double seconds)
{
    int64_t written = load->writer.added + load->writer.updated;

    printf("%s: %" PRId64 " added, %" PRId64 " updated, %" PRId64 " unchanged, %" PRId64
           " failed, in %.1f s",
           load->models->name, load->writer.added, load->writer.updated,
           listing->files - listing->to_do, load->failed, seconds);
    if (written > 0)
        printf(" (%.0f a second)", (double)written / seconds);
    puts(".");
    if (listing->relabelled > 0)
        printf("Labels changed: %" PRId64 ".\n", listing->relabelled);
    if (listing->gone > 0)
        printf("Rows whose files are gone, left alone: %" PRId64 ".\n", listing->gone);
    if (listing->links > 0)
        printf("Links to what is loaded anyway, left alone: %" PRId64 ".\n", listing->links);
    if (listing->ignored > 0)
        printf("Files of other kinds, left alone: %" PRId64 ". --all-files tries them too.\n",
               listing->ignored);
}

int run_load(const Options *options)
{
    static const Stages stages = {sizeof(File), next_file, extract, store};
    Load load = {.recipe = parse_recipe(options->recipe ? options->recipe : RECIPE_DEFAULT)};
    Listing listing = listing_prepare(options);

    database_open(options);

    double start = seconds_now();
    Models models = schema_prepare(options);

    load.models = &models;
    adopt_recipe(&load, options->recipe);
    load.codebook = models_have(&models, COLUMN_VIEWS) ? fetch_codebook(&models, options) : NULL;
    worker_limits_fetch();
    listing_compare(&listing, options, &models);

    load.writer = writer_open(&models);
    load.progress = progress_begin("files", listing.to_do, options->quiet);
    pipeline_run(&stages, &load, options->jobs);
    writer_close(&load.writer);
    load.failed = listing.failed + load.writer.skipped;
    schema_finish(&models, options->quiet, load.writer.added + load.writer.updated > 0);

    if (!options->quiet)
        summarise(&load, &listing, seconds_now() - start);
    PQclear(load.to_do);
    free(load.codebook);
    free(listing.folder);
    free(models.name);
    return load.failed ? EXIT_SOME_FILES_FAILED : EXIT_SUCCESS;
}

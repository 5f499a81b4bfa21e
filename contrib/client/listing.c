#include "listing.h"

#include <endian.h>
#include <errno.h>
#include <unistd.h>

#include "text.h"
#include "walk.h"

#define BATCH_BYTES (1 << 20)
#define LISTING "pg_temp.shapesearch_listing"

/* From the Unix epoch to PostgreSQL's. */
#define SECONDS_TO_2000 946684800

static const char *find_sheet(const char *folder)
{
    static const char *const names[] = {"labels.tsv", "labels.csv"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        static char path[8192];

        snprintf(path, sizeof path, "%s/%s", folder, names[i]);
        if (access(path, F_OK) == 0)
            return path;
    }
    return "folders";
}

Listing listing_prepare(const Options *options)
{
    Listing listing = {realpath(options->operand, NULL)};
    struct stat status;

    if (listing.folder == NULL || stat(listing.folder, &status) != 0)
        die("could not open %s: %s.", options->operand, strerror(errno));
    if (!S_ISDIR(status.st_mode))
        die("%s is not a folder.", options->operand);

    const char *source = options->labels ? options->labels : find_sheet(listing.folder);

    listing.has_folder_labels = strcmp(source, "folders") == 0;
    if (!listing.has_folder_labels && strcmp(source, "none") != 0)
        listing.labels = labels_read(source, options->encoding);
    return listing;
}

typedef struct Lister {
    Listing *listing;
    Batch batch;
} Lister;

static void list_file(void *state, const char *path, const struct stat *status)
{
    Lister *lister = state;
    Listing *listing = lister->listing;
    const char *relative = path + strlen(listing->folder) + (listing->folder[1] != '\0');
    char *name = text_from_path(relative, !database_is_unicode()),
         *whole = text_from_path(path, !database_is_unicode());
    const char *slash = strrchr(name, '/');
    Value label = listing->has_folder_labels
                      ? binary_value(slash ? name : NULL, slash ? (size_t)(slash - name) : 0)
                      : text_value(labels_find(&listing->labels, path));
    uint64_t size = htobe64((uint64_t)status->st_size);
    uint64_t time = htobe64(((uint64_t)status->st_mtim.tv_sec - SECONDS_TO_2000) * 1000000 +
                            (uint64_t)status->st_mtim.tv_nsec / 1000);
    Value fields[] = {text_value(name), label, text_value(whole), binary_value(&size, sizeof size),
                      binary_value(&time, sizeof time)};

    batch_add(&lister->batch, fields, COUNT_OF(fields));
    if (lister->batch.size > BATCH_BYTES)
        batch_send(&lister->batch, LISTING);
    listing->files++;
    free(name);
    free(whole);
}

static void list_folder(Listing *listing, const Options *options)
{
    Lister lister = {listing};
    Walk walk = {options->all_files, list_file, &lister};

    execute(NONE, "CREATE TABLE " LISTING
                  " (name text, label text, path text, file_size int8, file_time timestamptz)");
    walk_folder(&walk, listing->folder);
    batch_send(&lister.batch, LISTING);
    execute(NONE, "ANALYZE " LISTING);
    labels_finish(&listing->labels);
    listing->ignored = walk.ignored;
    listing->failed = walk.failed;
}

/* When a whole folder has been moved, its files keep their rows. */
static void follow_moves(const Models *models)
{
    static const char pairs[] = "l.name = m.name AND l.file_size = m.file_size AND l.file_time = "
                                "m.file_time AND l.path <> m.path";
    static const char old_folder[] = "left(m.path, -length(m.name))";
    PGresult *folders =
        select_rows(NONE, "SELECT DISTINCT %s AS folder FROM %s m JOIN " LISTING " l ON %s",
                    old_folder, models->name, pairs);

    for (int row = 0; row < PQntuples(folders); row++) {
        char *folder = path_from_text(cell(folders, row, "folder"));

        if (access(folder, F_OK) != 0 && errno == ENOENT)
            execute(WITH(text_value(cell(folders, row, "folder"))),
                    "UPDATE %s m SET path = l.path FROM " LISTING " l"
                    " WHERE %s AND %s = $1"
                    "  AND NOT EXISTS (SELECT FROM %s other WHERE other.path = l.path)",
                    models->name, pairs, old_folder, models->name);
        free(folder);
    }
    PQclear(folders);
}

void listing_compare(Listing *listing, const Options *options, const Models *models)
{
    list_folder(listing, options);
    follow_moves(models);

    /* A label that was set in SQL gives way only when labels are asked for. */
    listing->relabelled = execute(
        NONE,
        "UPDATE %s m SET label = l.label FROM " LISTING " l"
        " WHERE l.path = m.path AND l.label IS NOT NULL AND %s",
        models->name, options->labels ? "l.label IS DISTINCT FROM m.label" : "m.label IS NULL");
    execute(NONE,
            "DECLARE to_do SCROLL CURSOR WITH HOLD FOR"
            " SELECT m.id::text, l.* FROM " LISTING " l LEFT JOIN %s m USING (path)"
            " WHERE (l.file_size, l.file_time) IS DISTINCT FROM (m.file_size, m.file_time)"
            "  OR m.descriptor IS NULL %s %s ORDER BY l.path COLLATE \"C\"",
            models->name, models_have(models, COLUMN_VIEWS) ? "OR m.views IS NULL" : "",
            models_have(models, COLUMN_MESH) ? "OR m.mesh IS NULL" : "");
    listing->to_do = execute(NONE, "MOVE ALL to_do");
    execute(NONE, "MOVE ABSOLUTE 0 to_do");
}

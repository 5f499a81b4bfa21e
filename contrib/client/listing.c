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
    listing->links = walk.links;
    listing->failed = walk.failed;
}

/* A link to the new place may have been left at the old. */
static bool has_moved_to(const char *old_folder, const char *folder)
{
    char *path = path_from_text(old_folder), *real = realpath(path, NULL);
    bool has_moved = real ? strcmp(real, folder) == 0 : errno == ENOENT;

    free(real);
    free(path);
    return has_moved;
}

/* When the top folder has been moved, its files keep their rows. Any unchanged one shows it. */
static void follow_moves(const Listing *listing, const Models *models)
{
    static const char pairs[] = "l.name = m.name AND l.path <> m.path";
    static const char old_folder[] = "left(m.path, -length(m.name))";
    PGresult *folders =
        select_rows(NONE,
                    "SELECT DISTINCT %s AS folder FROM %s m JOIN " LISTING " l"
                    " ON %s AND (l.file_size, l.file_time) = (m.file_size, m.file_time)",
                    old_folder, models->name, pairs);

    for (int row = 0; row < PQntuples(folders); row++)
        if (has_moved_to(cell(folders, row, "folder"), listing->folder))
            execute(WITH(text_value(cell(folders, row, "folder"))),
                    "UPDATE %s m SET path = l.path FROM " LISTING " l"
                    " WHERE %s AND %s = $1"
                    "  AND NOT EXISTS (SELECT FROM %s other WHERE other.path = l.path)",
                    models->name, pairs, old_folder, models->name);
    PQclear(folders);
}

/* A label that was set in SQL gives way only when labels are asked for. */
static void relabel(Listing *listing, const Options *options, const Models *models)
{
    static const char differs[] =
        "l.path = m.path AND l.label IS NOT NULL AND l.label IS DISTINCT FROM m.label";

    listing->relabelled =
        execute(NONE, "UPDATE %s m SET label = l.label FROM " LISTING " l WHERE %s %s",
                models->name, differs, options->labels ? "" : "AND m.label IS NULL");

    long long kept = listing->labels.sheet
                         ? select_number(NONE, "SELECT count(*) FROM %s m JOIN " LISTING " l ON %s",
                                         models->name, differs)
                         : 0;

    if (kept > 0)
        tell("Rows that keep a label other than the sheet's: %lld. To replace it, give --labels %s",
             kept, listing->labels.sheet);
}

static int64_t count_gone(const Listing *listing, const Models *models)
{
    char *folder = text_from_path(listing->folder, !database_is_unicode());
    int64_t count =
        select_number(WITH(text_value(folder)),
                      "SELECT count(*) FROM %s m WHERE starts_with(path, rtrim($1, '/') || '/')"
                      " AND NOT EXISTS (SELECT FROM " LISTING " l WHERE l.path = m.path)",
                      models->name);

    free(folder);
    return count;
}

void listing_compare(Listing *listing, const Options *options, const Models *models)
{
    if (execute(NONE, "SELECT FROM %s WHERE id IS NULL AND path IS NOT NULL LIMIT 1", models->name))
        die("%s has rows with a path and no id. Give each an id.", models->name);
    list_folder(listing, options);
    follow_moves(listing, models);
    relabel(listing, options, models);
    listing->gone = count_gone(listing, models);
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

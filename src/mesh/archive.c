#include "mesh/archive.h"

#include <endian.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_ONLY (16 + MAX_WBITS)

/* No deflated stream grows by more than this. */
#define MOST_EXPANSION 1032

static bool check_size(uint64_t size, Failure *failure)
{
    return size <= mesh_limits.bytes ||
           fail(failure, FAILURE_TOO_LARGE,
                "Unpacked, the file is past the limit of %zu MB (shapesearch.max_file_size).",
                mesh_limits.bytes >> 20);
}

static void resize(Unpacked *unpacked, size_t room)
{
    unpacked->bytes = memory_resize(unpacked->bytes, room + MESH_PADDING, 1);
}

/* The size that the last member declares, modulo 2^32, or 0 if it cannot be one. */
static size_t declared_size(const Reader *reader)
{
    size_t packed = (size_t)(reader->end - reader->start);
    uint32_t size = 0;

    if (packed >= sizeof size)
        memcpy(&size, reader->end - sizeof size, sizeof size);
    return le32toh(size) / MOST_EXPANSION <= packed ? le32toh(size) : 0;
}

static bool inflate_members(Reader *reader, z_stream *stream, size_t room, Unpacked *unpacked)
{
    for (int status = Z_OK; status == Z_OK;) {
        if (unpacked->size == room)
            resize(unpacked, room = MIN_OF(2 * room, mesh_limits.bytes + 1));
        stream->next_out = (Bytef *)unpacked->bytes + unpacked->size;
        stream->avail_out = (uInt)MIN_OF(room - unpacked->size, UINT_MAX);
        status = inflate(stream, Z_NO_FLUSH);
        unpacked->size = (size_t)((char *)stream->next_out - unpacked->bytes);
        reader->at = (const char *)stream->next_in;

        if (!check_size(unpacked->size, reader->failure))
            return false;
        if (status == Z_STREAM_END && !reader_at_padding(reader))
            status = inflateReset(stream);
        if (status != Z_OK && status != Z_STREAM_END)
            return fail(reader->failure,
                        status == Z_MEM_ERROR ? FAILURE_TOO_LARGE : FAILURE_MALFORMED,
                        "The gzip data is damaged at byte %td: %s.", reader->at - reader->start,
                        stream->msg ? stream->msg : "it ends too soon");
    }
    return true;
}

bool gzip_unpack(Reader *reader, Unpacked *unpacked)
{
    z_stream stream = {.next_in = (const Bytef *)reader->start,
                       .avail_in = (uInt)(reader->end - reader->start)};
    size_t room = declared_size(reader) + 1;

    *unpacked = (Unpacked){0};
    if (!check_size(room - 1, reader->failure))
        return false;
    if (inflateInit2(&stream, GZIP_ONLY) != Z_OK)
        return fail(reader->failure, FAILURE_TOO_LARGE, "There is no memory to unpack the file.");
    resize(unpacked, room);

    bool ok = inflate_members(reader, &stream, room, unpacked);

    inflateEnd(&stream);
    memset(unpacked->bytes + unpacked->size, 0, MESH_PADDING);
    return ok;
}

static bool fail_zip(Failure *failure, zip_error_t *error)
{
    int code = zip_error_code_zip(error);
    bool is_sound =
        code == ZIP_ER_NOPASSWD || code == ZIP_ER_COMPNOTSUPP || code == ZIP_ER_ENCRNOTSUPP;

    return fail(failure, is_sound ? FAILURE_UNSUPPORTED : FAILURE_MALFORMED,
                "The ZIP archive cannot be read: %s.",
                code == ZIP_ER_NOZIP ? "it ends before its directory" : zip_error_strerror(error));
}

bool archive_open(Reader *reader, Archive *archive)
{
    zip_error_t error;

    zip_error_init(&error);

    zip_source_t *source = zip_source_buffer_create(
        reader->start, (zip_uint64_t)(reader->end - reader->start), 0, &error);

    *archive = (Archive){source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL, 0,
                         reader->failure};
    if (archive->zip == NULL) {
        zip_source_free(source);
        (void)fail_zip(reader->failure, &error);
    }
    zip_error_fini(&error);
    return archive->zip != NULL;
}

int64_t archive_find(const Archive *archive, const char *name)
{
    int64_t entry = zip_name_locate(archive->zip, name + (*name == '/'), 0);

    return entry >= 0 ? entry : zip_name_locate(archive->zip, name + (*name == '/'), ZIP_FL_NOCASE);
}

int archive_count(const Archive *archive, const char *extensions, int64_t *entry)
{
    int count = 0;

    for (int64_t i = 0; i < zip_get_num_entries(archive->zip, 0); i++) {
        const char *name = zip_get_name(archive->zip, (zip_uint64_t)i, 0);
        const char *dot = name ? strrchr(name, '.') : NULL;
        char word[16];

        /* macOS adds a file of attributes beside each real one. */
        if (dot == NULL || strstr(name, "__MACOSX/") || strlen(dot) > 8)
            continue;
        snprintf(word, sizeof word, " %s ", dot + 1);
        if (strcasestr(extensions, word)) {
            *entry = i;
            count++;
        }
    }
    return count;
}

bool archive_unpack(Archive *archive, int64_t entry, Unpacked *unpacked)
{
    zip_stat_t stat;

    *unpacked = (Unpacked){0};
    if (zip_stat_index(archive->zip, (zip_uint64_t)entry, 0, &stat) != 0)
        return fail_zip(archive->failure, zip_get_error(archive->zip));
    if (!check_size(stat.size, archive->failure) ||
        !check_size(archive->unpacked += stat.size, archive->failure))
        return false;

    zip_file_t *file = zip_fopen_index(archive->zip, (zip_uint64_t)entry, 0);

    if (file == NULL)
        return fail_zip(archive->failure, zip_get_error(archive->zip));
    resize(unpacked, unpacked->size = stat.size);

    /* The checksum is tested on reading past the end. */
    bool ok = zip_fread(file, unpacked->bytes, stat.size) == (zip_int64_t)stat.size &&
              zip_fread(file, unpacked->bytes + stat.size, 1) == 0;

    if (!ok)
        failure_set(archive->failure, FAILURE_MALFORMED,
                    "The entry \"%.80s\" of the ZIP archive is damaged.", stat.name);
    zip_fclose(file);
    memset(unpacked->bytes + stat.size, 0, MESH_PADDING);
    return ok;
}

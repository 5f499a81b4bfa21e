#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "step.h"
#include "text.h"

#define FIRST_ROOM 65536

static Bytes fail_with_errno(Failure *failure)
{
    failure_set(failure, FAILURE_MALFORMED, "%s.", strerror(errno));
    return (Bytes){0};
}

Bytes read_descriptor(int descriptor, size_t limit, Failure *failure)
{
    const MeshLimits limits = {.bytes = limit};
    struct stat status;

    if (fstat(descriptor, &status) != 0)
        return fail_with_errno(failure);
    if (!file_size_check((size_t)status.st_size, &limits, failure))
        return (Bytes){0};

    /* A pipe has no size. */
    size_t room = MAX_OF((size_t)status.st_size + 1, FIRST_ROOM), size = 0;
    char *data = reallocate(NULL, room, 1);
    ssize_t count;

    while ((count = read(descriptor, data + size, room - size)) > 0 &&
           file_size_check(size += (size_t)count, &limits, failure))
        if (size == room)
            data = reallocate(data, room *= 2, 1);
    if (count == 0) {
        data[size] = '\0';
        return (Bytes){data, size};
    }
    if (count < 0)
        fail_with_errno(failure);
    free(data);
    return (Bytes){0};
}

Bytes read_file(const char *path, size_t limit, Failure *failure)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0)
        return fail_with_errno(failure);

    Bytes bytes = read_descriptor(descriptor, limit, failure);

    close(descriptor);
    return bytes;
}

Bytes read_mesh(const char *path, Failure *failure)
{
    Bytes file = read_file(path, worker_limits.mesh.bytes, failure);

    if (file.data == NULL || !is_step(file))
        return file;

    int converted = step_to_stl(file, failure);
    Bytes stl = {0};

    bytes_free(file);
    if (converted >= 0) {
        stl = read_descriptor(converted, worker_limits.mesh.bytes, failure);
        close(converted);
    }
    return stl;
}

Source source_of_row(const Models *models, const char *id, size_t *bytes)
{
    if (id == NULL)
        return (Source){0};

    bool has_meshes = strcmp(models->columns[COLUMN_MESH].type, "bytea") == 0;
    PGresult *row =
        select_binary(WITH(text_value(id)), "SELECT %s AS path, %s AS mesh FROM %s m WHERE id = $1",
                      models_path(models), has_meshes ? "mesh" : "NULL", models->name);
    const char *path = PQntuples(row) ? cell(row, 0, "path") : NULL;

    if (PQntuples(row) && cell(row, 0, "mesh")) {
        *bytes += binary_cell(row, 0, "mesh").size;
        return (Source){.stored = row};
    }

    Source source = {.path = path ? path_from_text(path) : NULL};

    PQclear(row);
    return source;
}

Bytes source_read(const Source *source, Failure *failure)
{
    struct stat status;

    if (source->stored) {
        Value mesh = binary_cell(source->stored, 0, "mesh");

        return (Bytes){memcpy(allocate(mesh.size + 1), mesh.data, mesh.size), mesh.size};
    }
    if (source->path && stat(source->path, &status) == 0 && S_ISREG(status.st_mode))
        return read_mesh(source->path, failure);
    if (source->path)
        failure_set(failure, FAILURE_MALFORMED, "There is no stored mesh, and no file %s.",
                    source->path);
    else
        failure_set(failure, FAILURE_MALFORMED, "There is no stored mesh, and no path.");
    return (Bytes){0};
}

void source_free(Source *source)
{
    PQclear(source->stored);
    free(source->path);
}

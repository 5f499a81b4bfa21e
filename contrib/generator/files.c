#include "files.h"

#include <errno.h>
#include <error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

void read_mesh_file(const char *path, Mesh *mesh)
{
    FILE *file = fopen(path, "rb");
    const char *format;
    Failure failure;

    if (file == NULL || fseek(file, 0, SEEK_END) != 0)
        error(EXIT_FAILURE, errno, "could not open %s", path);

    size_t size = (size_t)ftell(file);
    char *bytes = memory_resize(NULL, size + MESH_PADDING, 1);

    rewind(file);
    size = fread(bytes, 1, size, file);
    fclose(file);
    memset(bytes + size, 0, MESH_PADDING);
    if (!mesh_read(bytes, size, AS_SURFACE, mesh, &format, &failure))
        error(EXIT_FAILURE, 0, "%s: %s", path, failure.detail);
    free(bytes);
}

/* Mesh files, from this machine or from a table. */
#pragma once

#include "models.h"
#include "worker.h"

/* These give bytes that the caller frees, or no data and a failure. A zero byte follows them. */
Bytes read_descriptor(int descriptor, size_t limit, Failure *failure);
Bytes read_file(const char *path, size_t limit, Failure *failure);

/* A STEP file comes as STL. */
Bytes read_mesh(const char *path, Failure *failure);

static inline void bytes_free(Bytes bytes)
{
    free((void *)bytes.data);
}

/* Where the mesh of a row is to be had. */
typedef struct Source {
    PGresult *stored;
    char *path;
} Source;

/* Prefers the stored mesh to the file, and adds its size to *bytes. */
Source source_of_row(const Models *models, const char *id, size_t *bytes);

/* As read_mesh(). It does not use the database. */
Bytes source_read(const Source *source, Failure *failure);

void source_free(Source *source);

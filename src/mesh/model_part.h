/* One XML part of a 3MF package: its objects, and what it builds from them. */
#pragma once

#include "mesh/placement.h"
#include "mesh/reader.h"

/* A component of an object, or an item of the build. */
typedef struct Instance {
    int64_t id;
    char *path; /* of another part that has the object, or NULL */
    Placement placement;
    const char *at; /* in the text, for errors */
    struct Object *object;
} Instance;

typedef struct Object {
    int64_t id;
    size_t first_vertex, vertices, first_triangle, triangles; /* in the part's mesh */
    Instance *instances;
    size_t instance_count, instance_capacity;

    /* For the package's reader. */
    struct ModelPart *part;
    double total_vertices, total_triangles, total_instances;
    int depth; /* 0 until it is measured, and -1 meanwhile */
} Object;

typedef struct ModelPart {
    Reader reader;   /* holds all objects' vertices, and their triangles with each object's own
                        numbers */
    Object *objects; /* by id */
    size_t object_count, object_capacity;
    Object build;
} ModelPart;

/* The part's reader must be set to the text. The caller owes a model_part_free() in any case. */
bool model_part_read(ModelPart *part);

void model_part_free(ModelPart *part);

/* NULL if there is none. */
Object *model_part_find(const ModelPart *part, int64_t id);

/* Finds the name of the first part in a package's relationships. The caller owes a free(). */
char *model_part_root(const char *relationships, size_t size);

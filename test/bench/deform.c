/*
 * Makes a large collection from a small one. For each path on standard input, prints the size of a
 * bent and stretched copy of that mesh on one line, and then the copy as PLY.
 */
#include <errno.h>
#include <error.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "modeller.h"

#define WAVES 3
#define STRETCH 0.25 /* the greatest change of length along a random axis */
#define BEND 0.04    /* the greatest height of a wave, as a share of the model's diagonal */

static void read_mesh(const char *path, Mesh *mesh)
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
    if (!mesh_read(bytes, size, mesh, &format, &failure))
        error(EXIT_FAILURE, 0, "%s: %s", path, failure.detail);
    free(bytes);
}

static Vec3 any_direction(Modeller *m)
{
    double z = vary(m, -1, 1), angle = vary(m, 0, 2 * M_PI);

    return V(sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z);
}

static void deform(Modeller *m)
{
    Vec3 low, high;

    mesh_bounds(&m->mesh, &low, &high);

    double size = vec3_length(vec3_sub(high, low));

    for (int wave = 0; wave < WAVES; wave++) {
        Vec3 axis = any_direction(m), along = any_direction(m), push = any_direction(m);
        double growth = vary(m, -STRETCH, STRETCH), height = vary(m, 0, BEND) * size;
        double frequency = vary(m, 2, 6) / size, phase = vary(m, 0, 2 * M_PI);

        for (Vec3 *v = m->mesh.vertices; v < m->mesh.vertices + m->mesh.vertex_count; v++) {
            *v = vec3_add(*v, vec3_scale(axis, growth * vec3_dot(axis, *v)));
            *v = vec3_add(*v,
                          vec3_scale(push, height * sin(frequency * vec3_dot(along, *v) + phase)));
        }
    }
}

int main(void)
{
    Modeller m = {0};
    char path[4096];

    while (fgets(path, sizeof path, stdin)) {
        char *ply;
        size_t size;
        FILE *stream = open_memstream(&ply, &size);

        path[strcspn(path, "\n")] = '\0';
        read_mesh(path, &m.mesh);
        deform(&m);
        if (stream == NULL || !write_ply(&m.mesh, stream) || fclose(stream) != 0)
            error(EXIT_FAILURE, errno, "could not write a copy of %s", path);
        printf("%zu\n", size);
        fwrite(ply, 1, size, stdout);
        fflush(stdout);
        free(ply);
        mesh_free(&m.mesh);
    }
    return EXIT_SUCCESS;
}

#include "worker/tasks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "bovw/histograms.h"
#include "bovw/train.h"
#include "descriptor/extract.h"

/* A row often has both a descriptor and a histogram, which then share all the geometry. */
static struct {
    Model model;
    XXH128_hash_t file;
    char format[sizeof((Reply *)0)->format];
} last;

bool holds_model(void)
{
    return last.model.soup.count > 0;
}

void forget_model(void)
{
    model_free(&last.model);
}

static bool read_mesh(const Request *request, char **input, Mesh *mesh, Reply *reply)
{
    const char *format;
    bool is_read =
        mesh_read(*input, request->input_size, request->task == TASK_SCAN ? AS_SCAN : AS_SURFACE,
                  mesh, &format, &reply->failure);

    free(*input);
    *input = NULL;
    snprintf(reply->format, sizeof reply->format, "%s", format);
    return is_read;
}

static bool load_model(const Request *request, char **input, Reply *reply)
{
    /* The seed differs in each process, so that no file can be made to pass for another. */
    XXH128_hash_t file = XXH3_128bits_withSeed(*input, request->input_size, (uintptr_t)&last);
    Mesh mesh = {0};

    if (holds_model() && XXH128_isEqual(file, last.file)) {
        memcpy(reply->format, last.format, sizeof last.format);
        return true;
    }
    forget_model();

    bool is_posed = read_mesh(request, input, &mesh, reply) &&
                    pose_mesh(&mesh, &last.model.soup, &last.model.pose, &reply->failure);

    mesh_free(&mesh);
    if (!is_posed)
        forget_model();
    last.file = file;
    memcpy(last.format, reply->format, sizeof last.format);
    return is_posed;
}

/* This and the next return the result's size, or 0 after a failure. */
static size_t run_on_model(const Request *request, const Codebook *codebook, Model *model,
                           void *result, Failure *failure)
{
    int room = (int)(request->result_room / FEATURE_BYTES);

    switch (request->task) {
    case TASK_VIEWS:
        histogram_of_model(model, codebook, result);
        return histogram_size(result);
    case TASK_FEATURES:
        return (size_t)features_of_model(model, &request->settings, result, room) * FEATURE_BYTES;
    default:
        return descriptor_extract(model, &request->recipe, result, failure) ? request->result_room
                                                                            : 0;
    }
}

static size_t run_on_mesh(const Request *request, const Codebook *codebook, const Mesh *mesh,
                          void *result, Failure *failure)
{
    const double *d = request->direction;
    Vec3 low, high;

    if (request->task == TASK_SCAN)
        return histogram_of_scan(mesh, (Vec3){d[0], d[1], d[2]}, codebook, result, failure)
                   ? histogram_size(result)
                   : 0;
    mesh_bounds(mesh, &low, &high);
    *(MeshInfo *)result = (MeshInfo){.triangles = (int64_t)mesh->triangle_count,
                                     .area = mesh_area(mesh),
                                     .extents = {high.x - low.x, high.y - low.y, high.z - low.z}};
    return sizeof(MeshInfo);
}

void run_task(const Request *request, const Codebook *codebook, char **input, Reply *reply,
              void *result)
{
    size_t size = 0;
    Mesh mesh = {0};

    switch (request->task) {
    case TASK_TRAIN:
        codebook_train((const Feature *)*input, (int)(request->input_size / FEATURE_BYTES),
                       &request->settings, result);
        size = codebook_size(((Codebook *)result)->settings.words);
        break;
    case TASK_MESH_INFO:
    case TASK_SCAN:
        forget_model();
        if (read_mesh(request, input, &mesh, reply))
            size = run_on_mesh(request, codebook, &mesh, result, &reply->failure);
        mesh_free(&mesh);
        break;
    default:
        if (load_model(request, input, reply))
            size = run_on_model(request, codebook, &last.model, result, &reply->failure);
    }
    reply->result_size = (uint32_t)size;
}

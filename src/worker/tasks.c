#include "worker/tasks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bovw/histograms.h"
#include "bovw/train.h"
#include "worker/kept.h"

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
    static char format[sizeof reply->format];
    Model *model = kept_model();
    Mesh mesh = {0};

    if (kept_recognise(*input, request->input_size)) {
        memcpy(reply->format, format, sizeof format);
        return true;
    }

    bool is_posed = read_mesh(request, input, &mesh, reply) &&
                    pose_mesh(&mesh, &model->soup, &model->pose, &reply->failure);

    mesh_free(&mesh);
    if (!is_posed)
        kept_clear();
    memcpy(format, reply->format, sizeof format);
    return is_posed;
}

/* This and the next return the result's size, or 0 after a failure. */
static size_t run_on_model(const Request *request, const Codebook *codebook, void *result,
                           Failure *failure)
{
    int room = (int)(request->result_room / FEATURE_BYTES);

    switch (request->task) {
    case TASK_VIEWS:
        return kept_histogram(codebook, result);
    case TASK_FEATURES:
        return (size_t)features_of_model(kept_model(), &request->settings, result, room) *
               FEATURE_BYTES;
    default:
        return kept_descriptor(&request->recipe, result, failure);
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
        kept_clear();
        if (read_mesh(request, input, &mesh, reply))
            size = run_on_mesh(request, codebook, &mesh, result, &reply->failure);
        mesh_free(&mesh);
        break;
    default:
        if (load_model(request, input, reply))
            size = run_on_model(request, codebook, result, &reply->failure);
    }
    reply->result_size = (uint32_t)size;
}

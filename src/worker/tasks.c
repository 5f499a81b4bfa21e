#include "worker/tasks.h"

#include <stdio.h>
#include <stdlib.h>

#include "bovw/histograms.h"
#include "bovw/train.h"
#include "descriptor/extract.h"

static size_t mesh_info(const Mesh *mesh, MeshInfo *info)
{
    Vec3 low, high;

    mesh_bounds(mesh, &low, &high);
    *info = (MeshInfo){.triangles = (int64_t)mesh->triangle_count,
                       .area = mesh_area(mesh),
                       .extents = {high.x - low.x, high.y - low.y, high.z - low.z}};
    return sizeof *info;
}

/* Returns the result's size, or 0 after a failure. */
static size_t run_on_mesh(const Request *request, const Codebook *codebook, const Mesh *mesh,
                          void *result, Failure *failure)
{
    const double *d = request->direction;
    int count = (int)(request->result_room / FEATURE_BYTES);

    switch (request->task) {
    case TASK_EXTRACT:
        return descriptor_extract(mesh, &request->recipe, result, failure) ? request->result_room
                                                                           : 0;
    case TASK_VIEWS:
        return histogram_of_model(mesh, codebook, result, failure) ? histogram_size(result) : 0;
    case TASK_SCAN:
        return histogram_of_scan(mesh, (Vec3){d[0], d[1], d[2]}, codebook, result, failure)
                   ? histogram_size(result)
                   : 0;
    case TASK_FEATURES:
        return features_of_model(mesh, &request->settings, result, &count, failure)
                   ? (size_t)count * FEATURE_BYTES
                   : 0;
    default:
        return mesh_info(mesh, result);
    }
}

void run_task(const Request *request, const Codebook *codebook, char **input, Reply *reply,
              void *result)
{
    const char *format;
    Mesh mesh = {0};

    if (request->task == TASK_TRAIN) {
        codebook_train((const Feature *)*input, (int)(request->input_size / FEATURE_BYTES),
                       &request->settings, result);
        reply->result_size = (uint32_t)codebook_size(((Codebook *)result)->settings.words);
        return;
    }

    bool is_read =
        mesh_read(*input, request->input_size, request->task == TASK_SCAN ? AS_SCAN : AS_SURFACE,
                  &mesh, &format, &reply->failure);

    free(*input);
    *input = NULL;
    snprintf(reply->format, sizeof reply->format, "%s", format);
    if (is_read)
        reply->result_size =
            (uint32_t)run_on_mesh(request, codebook, &mesh, result, &reply->failure);
    mesh_free(&mesh);
}

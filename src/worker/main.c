/* The extraction worker: confines itself, then answers requests until its socket closes. */
#include <cblas.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/common.h"
#include "base/memory.h"
#include "base/simd.h"
#include "descriptor/extract.h"
#include "worker/confine.h"
#include "worker/protocol.h"

#define MEGABYTE (1 << 20)

static bool receive(void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = read(STDIN_FILENO, (char *)buffer + done, size - done);

        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

/* No signal is handled, so a blocking write is never cut short. */
static bool send_reply(Reply *reply, void *result)
{
    struct iovec parts[] = {{reply, sizeof *reply}, {result, reply->result_size}};

    return writev(STDIN_FILENO, parts, 2) == (ssize_t)(sizeof *reply + reply->result_size);
}

static void *mesh_info(const Mesh *mesh, Reply *reply)
{
    MeshInfo *info = memory_resize(NULL, 1, sizeof *info);
    Vec3 low, high;

    mesh_bounds(mesh, &low, &high);
    *info = (MeshInfo){.triangles = (int64_t)mesh->triangle_count,
                       .area = mesh_area(mesh),
                       .extents = {high.x - low.x, high.y - low.y, high.z - low.z}};
    reply->result_size = sizeof *info;
    return info;
}

static void *extract(const Mesh *mesh, const Recipe *recipe, Reply *reply)
{
    size_t size = value_size(recipe, VALUE_DESCRIPTOR);
    Descriptor *descriptor = memory_resize(NULL, 1, size);

    if (descriptor_extract(mesh, recipe, descriptor, &reply->failure))
        reply->result_size = (uint32_t)size;
    return descriptor;
}

/* Returns false when the parent has gone. */
static bool serve(const Request *request)
{
    char *file = memory_resize(NULL, 1, (size_t)request->file_size + MESH_PADDING);
    Reply reply = {0};
    Mesh mesh = {0};
    const char *format = "";
    void *result = NULL;

    memset(file + request->file_size, 0, MESH_PADDING);

    bool connected = receive(file, request->file_size);
    bool readable =
        connected && mesh_read(file, request->file_size, &mesh, &format, &reply.failure);

    free(file);
    simd_limit(request->simd_limit);
    if (readable)
        result = request->task == TASK_EXTRACT ? extract(&mesh, &request->recipe, &reply)
                                               : mesh_info(&mesh, &reply);
    snprintf(reply.format, sizeof reply.format, "%s", format);
    connected = connected && send_reply(&reply, result);
    free(result);
    mesh_free(&mesh);
    return connected;
}

/* OpenBLAS maps its buffer on first use, and retries for ever if a memory limit refuses it. */
static void warm_up_blas(void)
{
    enum {
        SIDE = 128
    };
    static float factor[SIDE * SIDE], product[SIDE * SIDE];

    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIDE, SIDE, SIDE, 1, factor, SIDE,
                factor, SIDE, 0, product, SIDE);
}

int main(int argc, char **argv)
{
    Request request;

    if (argc != 2) {
        fprintf(stderr, "%s is started by pg_shapesearch, and is not meant to be run by hand.\n",
                WORKER_PROGRAM);
        return EXIT_FAILURE;
    }

    /* Keep the heap between ordinary meshes: fresh pages would cost more than reading does. */
    mallopt(M_MMAP_THRESHOLD, 16 * MEGABYTE);
    mallopt(M_TRIM_THRESHOLD, 32 * MEGABYTE);
    warm_up_blas();
    if (!confine(strtoul(argv[1], NULL, 10))) {
        perror(WORKER_PROGRAM ": could not confine itself");
        return EXIT_NOT_CONFINED;
    }

    while (receive(&request, sizeof request)) {
        if (request.protocol != PROTOCOL_VERSION)
            _Exit(EXIT_WRONG_PROTOCOL);
        if (!serve(&request))
            break;
    }
    _Exit(EXIT_SUCCESS);
}

/*
 * A libFuzzer target for everything that we parse ourselves. $FUZZ_TARGET picks one: "mesh" for the
 * readers and what follows them, "scan" for point clouds, or "value" for the types' input.
 */
#include <stdlib.h>
#include <string.h>

#include "descriptor/extract.h"
#include "distance/kld.h"
#include "mesh/formats.h"
#include "scan/scan.h"
#include "value/descriptor_io.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* assimp has faults of its own, which is why the worker is confined. */
bool scene_read(Reader *reader)
{
    return fail(reader->failure, FAILURE_UNSUPPORTED, "The fuzzer leaves assimp out.");
}

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void try_mesh(const char *bytes, size_t size)
{
    const Recipe recipe = {3, 1, 2, {KIND_dsr, KIND_pan, KIND_pair}};
    Model model = {0};
    const char *format;
    Failure failure;
    Mesh mesh = {0};

    if (!mesh_read(bytes, size, AS_SURFACE, &mesh, &format, &failure))
        return;

    Descriptor *descriptor = malloc(value_size(&recipe, VALUE_DESCRIPTOR));

    require(!pose_mesh(&mesh, &model.soup, &model.pose, &failure) ||
            !descriptor_extract(&model, &recipe, descriptor, &failure) ||
            descriptor_check(descriptor, &failure));
    free(descriptor);
    model_free(&model);
    mesh_free(&mesh);
}

static void try_scan(const char *bytes, size_t size)
{
    static ScanView view;
    const char *format;
    Failure failure;
    Mesh mesh = {0};
    Soup surface = {0};

    if (mesh_read(bytes, size, AS_SCAN, &mesh, &format, &failure) &&
        scan_view(&mesh, (Vec3){0}, &view, &failure)) {
        require(fabs(vec3_length(view.direction) - 1) < 1e-6);
        scan_surface(&view, 600, &surface);
    }
    soup_free(&surface);
    mesh_free(&mesh);
}

static void *blocks[16];
static int block_count;

static void *allocate(size_t size)
{
    return blocks[block_count++] = calloc(1, size);
}

/* Whatever is accepted must come back the same from its own text. */
static void check_descriptor(const Descriptor *value, ValueType type)
{
    Failure failure;

    if (value) {
        const char *text = value_to_text(value, type, allocate);
        const Descriptor *copy = value_from_text(text, type, allocate, &failure);

        require(copy && memcmp(copy, value, value_size(&value->recipe, type)) == 0);
    }
}

static void check_histogram(const Histogram *value)
{
    static KldProbe probe;
    Failure failure;

    if (value) {
        const Histogram *copy =
            histogram_from_text(histogram_to_text(value, allocate), allocate, &failure);

        require(copy && memcmp(copy, value, histogram_size(value)) == 0);
        require(kld_best_match(value, copy, &probe).divergence == 0);
    }
}

static void try_value(const uint8_t *bytes, size_t size, const char *text)
{
    Failure failure;

    for (ValueType type = VALUE_DESCRIPTOR; type <= VALUE_QUERY; type++) {
        check_descriptor(value_from_text(text, type, allocate, &failure), type);
        check_descriptor(value_from_binary(bytes, size, type, allocate, &failure), type);
    }
    check_histogram(histogram_from_text(text, allocate, &failure));
    check_histogram(histogram_from_binary(bytes, size, allocate, &failure));
    codebook_from_binary(bytes, size, allocate, &failure);
    while (block_count > 0)
        free(blocks[--block_count]);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *target = getenv("FUZZ_TARGET");
    char *padded = memcpy(calloc(1, size + MESH_PADDING), bytes, size);

    if (target && strcmp(target, "value") == 0)
        try_value(bytes, size, padded);
    else if (target && strcmp(target, "scan") == 0)
        try_scan(padded, size);
    else
        try_mesh(padded, size);
    free(padded);
    return 0;
}

/* Finds a file's format from its content, and runs the reader for it. */
#include "mesh/formats.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "mesh/text.h"

#define HEAD_BYTES 4096

/* A file has a format if it passes each test that the format names. */
typedef struct Format {
    const char *name;
    bool (*read)(Reader *reader);
    bool (*matches)(Reader *reader);
    const char *magic;   /* its first bytes */
    const char *opening; /* its first text, after any byte order mark and blank lines */
    const char *marker;  /* text near its start */
    const char *refusal; /* why a format that has no reader is refused */
} Format;

/* The first chunk of a 3DS file holds a version, editor or keyframe chunk. */
static bool has_3ds_chunk(Reader *reader)
{
    const char *inner = reader->start + 6;

    return memcmp(inner, "\x02\x00", 2) == 0 || memcmp(inner, "\x3d\x3d", 2) == 0 ||
           memcmp(inner, "\x00\xb0", 2) == 0;
}

/* Counts the names that end in ".model" in a ZIP file's entry headers. */
static int count_models(const Reader *reader)
{
    enum {
        NAME_LENGTH_OFFSET = 26,
        NAME_OFFSET = 30
    };
    int count = 0;

    for (const char *at = reader->start;
         (at = memmem(at, (size_t)(reader->end - at), "PK\3\4", 4)) &&
         reader->end - at > NAME_OFFSET;
         at++) {
        int length = (uint8_t)at[NAME_LENGTH_OFFSET] | (uint8_t)at[NAME_LENGTH_OFFSET + 1] << 8;

        count += length > 6 && length <= reader->end - at - NAME_OFFSET &&
                 strncasecmp(at + NAME_OFFSET + length - 6, ".model", 6) == 0;
    }
    return count;
}

static bool has_a_model(Reader *reader)
{
    return count_models(reader) == 1;
}

/* assimp reads only the first, and says nothing of the rest. */
static bool has_several_models(Reader *reader)
{
    return count_models(reader) > 1;
}

/* assimp ignores these extensions, and would give the wrong geometry without a word. */
static bool gltf_read(Reader *reader)
{
    static const char *const extensions[] = {
        "\"KHR_mesh_quantization\"", "\"EXT_meshopt_compression\"", "\"KHR_meshopt_compression\"",
        "\"EXT_mesh_gpu_instancing\""};

    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (memmem(reader->start, (size_t)(reader->end - reader->start), extensions[i],
                   strlen(extensions[i])))
            return fail(reader->failure, FAILURE_UNSUPPORTED,
                        "The file uses the extension %s. Export it without.", extensions[i]);
    return scene_read(reader);
}

#define UTF16_REFUSAL "The file is UTF-16 text. Save it as UTF-8."

/* In the order in which they are tried. */
static const Format formats[] = {
    {"stl", stl_binary_read, .matches = stl_binary_matches},
    {"glb", .magic = "glTF\1", .refusal = "The file is glTF 1.0. Export it as glTF 2.0."},
    {"glb", gltf_read, .magic = "glTF"},
    {"3mf", .magic = "PK\3\4", .matches = has_several_models,
     .refusal = "The archive spreads its model over several parts, as the production extension "
                "does. Export it as plain 3MF or as STL."},
    {"3mf", scene_read, .magic = "PK\3\4", .matches = has_a_model},
    {"3ds", scene_read, .magic = "MM", .matches = has_3ds_chunk},
    {"fbx", scene_read, .magic = "Kaydara FBX Binary"},
    {"lwo", scene_read, .magic = "FORM", .marker = "LWO2"},
    {"ac", scene_read, .opening = "AC3D"},
    {"x", scene_read, .magic = "xof 03"},
    {"ply", ply_read, .matches = ply_matches},
    {"off", off_read, .matches = off_matches},
    {"stl", stl_text_read, .matches = stl_text_matches},
    {"gltf", gltf_read, .opening = "{"},
    {"dae", scene_read, .opening = "<", .marker = "<COLLADA"},
    {"amf", scene_read, .opening = "<", .marker = "<amf"},
    {"fbx", scene_read, .marker = "FBXHeaderExtension"},
    {"", .magic = "\x1f\x8b", .refusal = "The file is compressed with gzip. Unpack it first."},
    {"", .magic = "PK\3\4", .refusal = "The file is a ZIP archive with no 3MF model in it."},
    {"", .magic = "\xff\xfe", .refusal = UTF16_REFUSAL},
    {"", .magic = "\xfe\xff", .refusal = UTF16_REFUSAL},
    {"", .opening = "ISO-10303-21", .refusal = "The file is STEP. Export it as a mesh first."},
    {"", .opening = "<", .refusal = "The file is a web page, or XML that is not a known model."},
    {"obj", obj_read, .matches = obj_matches},
    {"xyz", xyz_read, .matches = xyz_matches},
    {"stl", stl_binary_read, .matches = stl_binary_resembles},
    {"", .refusal = "The content is not STL, OFF, OBJ, PLY or any other supported format."},
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool has_format(Reader probe, const Format *format)
{
    size_t head = MIN_OF((size_t)(probe.end - probe.start), HEAD_BYTES);

    if (format->magic && !starts_with(probe.start, format->magic))
        return false;
    if (format->opening && !(text_begin(&probe, 0) && starts_with(probe.at, format->opening)))
        return false;
    if (format->marker && !memmem(probe.start, head, format->marker, strlen(format->marker)))
        return false;
    return format->matches == NULL || format->matches(&probe);
}

bool mesh_read(const char *bytes, size_t size, MeshUse use, Mesh *mesh, const char **format,
               Failure *failure)
{
    Reader reader = {.start = bytes, .at = bytes, .end = bytes + size, .failure = failure};
    const Format *found = formats;

    *format = "";
    if (size == 0)
        return fail(failure, FAILURE_MALFORMED, "The file is empty.");
    while (!has_format(reader, found))
        found++;
    *format = reader.format = found->name;
    if (found->read == NULL)
        return fail(failure, FAILURE_UNSUPPORTED, "%s", found->refusal);

    bool ok = found->read(&reader) && reader_finish(&reader, use);

    free(reader.polygons);
    if (!ok)
        mesh_free(&reader.mesh);
    *mesh = reader.mesh;
    return ok;
}

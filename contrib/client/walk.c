#include "walk.h"

#include <dirent.h>
#include <errno.h>

#include "support.h"

typedef struct Ancestor {
    const struct stat *status;
    const struct Ancestor *parent;
} Ancestor;

/* Some of these cannot be read, but their owner should hear that they are left out. */
static bool may_be_model(const char *name)
{
    static const char known[] =
        " stl off obj ply gltf glb 3mf fbx dae 3ds amf lwo ac x gz zip step stp"
        " iges igs ifc blend sldprt ipt f3d fcstd 3dm wrl x3d usd usda usdc usdz ";
    const char *dot = strrchr(name, '.');
    char word[16];

    return dot == NULL || (snprintf(word, sizeof word, " %s ", dot + 1) < (int)sizeof word &&
                           strcasestr(known, word));
}

static void report(Walk *walk, const char *path)
{
    tell("Skipped %s: %s.", path, strerror(errno));
    walk->failed++;
}

static bool is_among(const struct stat *status, const Ancestor *ancestor)
{
    return ancestor && ((ancestor->status->st_ino == status->st_ino &&
                         ancestor->status->st_dev == status->st_dev) ||
                        is_among(status, ancestor->parent));
}

static void visit(Walk *walk, const char *path, const char *name, const Ancestor *parent);

static void visit_entries(Walk *walk, const char *folder, const Ancestor *self)
{
    DIR *entries = opendir(folder);

    for (const struct dirent *entry; entries && (errno = 0, entry = readdir(entries));) {
        if (entry->d_name[0] == '.' || strcmp(entry->d_name, "__MACOSX") == 0)
            continue;

        char *path = formatted("%s/%s", strcmp(folder, "/") ? folder : "", entry->d_name);

        visit(walk, path, entry->d_name, self);
        free(path);
    }
    if (errno != 0)
        report(walk, folder);
    if (entries)
        closedir(entries);
}

static void visit(Walk *walk, const char *path, const char *name, const Ancestor *parent)
{
    bool is_wanted = walk->takes_all || may_be_model(name);
    struct stat status;

    if (stat(path, &status) != 0) {
        if (is_wanted)
            report(walk, path);
    } else if (S_ISDIR(status.st_mode)) {
        if (!is_among(&status, parent))
            visit_entries(walk, path, &(Ancestor){&status, parent});
    } else if (S_ISREG(status.st_mode) && is_wanted) {
        walk->visit(walk->state, path, &status);
    } else if (strncmp(name, "labels.", strlen("labels.")) != 0) {
        walk->ignored++;
    }
}

void walk_folder(Walk *walk, const char *folder)
{
    visit(walk, folder, "", NULL);
}

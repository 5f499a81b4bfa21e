/* Writes a labelled collection of generated shapes into a folder. */
#include <errno.h>
#include <error.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shapes.h"

/* Never overwrites a file. */
static FILE *create(const char *name)
{
    FILE *file = fopen(name, "wbx");

    if (file == NULL)
        error(EXIT_FAILURE, errno, "could not create %s", name);
    return file;
}

int main(int argc, char **argv)
{
    bool is_upright = argc > 1 && strcmp(argv[1], "--upright") == 0;

    argc -= is_upright;
    argv += is_upright;
    if (argc < 3 || argc > 4) {
        fprintf(stderr, "Usage: shapegen [--upright] FOLDER COUNT [SEED]\n"
                        "Writes COUNT meshes as PLY, and their classes as labels.tsv.\n");
        return EXIT_FAILURE;
    }

    unsigned long count = strtoul(argv[2], NULL, 10);
    unsigned long seed = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;

    if ((mkdir(argv[1], 0777) != 0 && errno != EEXIST) || chdir(argv[1]) != 0)
        error(EXIT_FAILURE, errno, "could not enter %s", argv[1]);

    FILE *labels = create("labels.tsv");

    fprintf(labels, "file\tlabel\n");
    for (unsigned long number = 0; number < count; number++) {
        Mesh mesh;
        const char *label =
            (is_upright ? shape_generate_upright : shape_generate)(seed, number, &mesh);
        char name[64];

        snprintf(name, sizeof name, "%s_%05lu.ply", label, number);

        FILE *file = create(name);

        if (!write_ply(&mesh, file) || fclose(file) != 0)
            error(EXIT_FAILURE, errno, "could not write %s", name);
        fprintf(labels, "%s\t%s\n", name, label);
        mesh_free(&mesh);
    }
    if (fclose(labels) != 0)
        error(EXIT_FAILURE, errno, "could not write labels.tsv");
    return EXIT_SUCCESS;
}

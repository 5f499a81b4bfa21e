/* Finds the models under a folder, without holding their names. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct Walk {
    bool takes_all;
    void (*visit)(void *state, const char *path, const struct stat *status);
    void *state;
    int64_t ignored,
        failed; /* files of other kinds, and entries that were reported as unreadable */
} Walk;

/* Follows links, but not in circles. Skips hidden files and folders. */
void walk_folder(Walk *walk, const char *folder);

/* Finds the models under a folder, without holding their names. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct Walk {
    bool takes_all;
    void (*visit)(void *state, const char *path, const struct stat *status);
    void *state;
    int64_t ignored; /* files of other kinds */
    int64_t links;   /* to what is found under another name */
    int64_t failed;  /* entries that were reported as unreadable */
    void *folders;   /* those visited, for tsearch() */
} Walk;

/* Takes a real path. Follows links that lead somewhere new, and skips hidden files and folders. */
void walk_folder(Walk *walk, const char *folder);

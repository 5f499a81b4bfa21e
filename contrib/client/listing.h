/*
 * Works out what a load has to do. The folder's listing goes into a temporary table, and the server
 * compares that with the models, so the client's memory does not grow with either.
 */
#pragma once

#include "labels.h"
#include "models.h"

typedef struct Listing {
    char *folder; /* absolute */
    Labels labels;
    bool has_folder_labels;
    int64_t files, ignored, links, failed, to_do, relabelled;
    int64_t gone; /* rows below the folder whose files were not found */
} Listing;

/* Checks the folder and reads the labels, before anything is changed. */
Listing listing_prepare(const Options *options);

/*
 * Opens the cursor "to_do", with the columns of the table up to file_time. `id` is text, and is
 * NULL for a new file.
 */
void listing_compare(Listing *listing, const Options *options, const Models *models);

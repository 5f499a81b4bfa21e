/* Exact nearest-first search, which goes on for as long as rows are asked for. */
#pragma once

#include "index/descriptor/probe.h"
#include "index/queue.h"

typedef struct Search {
    Probe probe;
    const Target *target;
    Queue queue;
    double frontier; /* every row that has not entered the queue is further than this */
    size_t returned;
} Search;

/* All of a search's calls must be made in one memory context. */
void search_begin(Search *search, Relation index, const Roster *roster, const Target *target);

/* Shows the nearest row that is left. Returns false if there is none. */
bool search_peek(Search *search, Candidate *nearest);

/* Removes the row that search_peek() showed. */
void search_advance(Search *search);

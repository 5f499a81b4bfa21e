/* One exchange with the extraction worker, whose answers are not trusted. */
#pragma once

#include "worker/protocol.h"

typedef struct Answer {
    void *result; /* whose content the caller must check */
    size_t size;  /* above 0, and at most the request's result_room */
    const char *format;
} Answer;

/*
 * The caller fills in the request's task, its result_room, and the fields that the task needs. The
 * codebook may be NULL. Any failure becomes an error.
 */
Answer worker_run(Request request, const Codebook *codebook, const bytea *input);

/* Stops the worker, and raises an error because its answer makes no sense. */
__attribute__((noreturn)) void worker_reject_answer(void);

/* One exchange with the extraction worker, whose answers are not trusted. */
#pragma once

#include "exchange/exchange.h"

typedef struct Answer {
    void *result; /* has passed result_is_valid() */
    size_t size;
    const char *format;
} Answer;

/* These add the limits to the request. The codebook may be NULL. Any failure becomes an error. */
Answer worker_run(Request request, const Codebook *codebook, const bytea *input);
Comparison worker_compare(const bytea *first, const bytea *second, bool verdict_only);

/* Stops the worker, and raises an error because its answer makes no sense. */
__attribute__((noreturn)) void worker_reject_answer(void);

/* One exchange with the extraction worker, whose answers are not trusted. */
#pragma once

#include "worker/protocol.h"

/*
 * Has the worker run a task on a file, and fills `result`, whose content the caller must check.
 * Returns the file's format. Any failure becomes an error. The recipe may be NULL.
 */
const char *worker_run(Task task, const Recipe *recipe, const bytea *file, void *result,
                       size_t result_size);

/* Stops the worker, and raises an error because its answer makes no sense. */
__attribute__((noreturn)) void worker_reject_answer(void);

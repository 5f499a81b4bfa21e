/* Takes from the worker everything but memory and its socket. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Afterwards the process cannot open files or sockets, start or signal processes, or grow by more
 * than `memory_limit` bytes, and it dies with its parent. Returns false, with errno set, on
 * failure.
 */
bool confine(size_t memory_limit);

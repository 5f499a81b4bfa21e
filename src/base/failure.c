#include "base/failure.h"

#include <stdarg.h>
#include <stdio.h>

void failure_set(Failure *failure, FailureKind kind, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(failure->detail, sizeof failure->detail, format, arguments);
    va_end(arguments);
    failure->kind = kind;

    /* Details quote untrusted bytes, and must be valid in every server encoding. */
    for (char *c = failure->detail; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
}

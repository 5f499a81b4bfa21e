/* Servers that were built against glibc before 2.26 include this, which is now part of locale.h. */
#include <locale.h>

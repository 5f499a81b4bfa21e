/* Prints rows as an aligned table, CSV or JSON. */
#pragma once

#include "database.h"

/* The aligned table has only the first `shown` columns, and the other forms the first `exported`.
 */
void report_rows(const PGresult *rows, int shown, int exported, const Options *options);

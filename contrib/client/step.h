/* STEP files, tessellated by Open CASCADE's command interpreter where that is installed. */
#pragma once

#include "exchange/exchange.h"

/* The file must be followed by a zero byte. */
bool is_step(Bytes file);

/* Returns a descriptor from which to read binary STL in millimetres, or -1. */
int step_to_stl(Bytes file, Failure *failure);

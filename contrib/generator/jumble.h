/*
 * Endless classes of made-up objects. They look like nothing real, but vary as real classes do,
 * which is what learning a projection needs and a few dozen named classes cannot give.
 */
#pragma once

#include "modeller.h"

/* The caller owes a mesh_free(). */
void jumble_generate(uint64_t class, uint64_t member, Mesh *mesh);

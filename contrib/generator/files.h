/* For tools that take mesh files. */
#pragma once

#include "mesh/mesh.h"

/* Ends the program if the file cannot be read. The caller owes a mesh_free(). */
void read_mesh_file(const char *path, Mesh *mesh);

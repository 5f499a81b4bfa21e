/* From a mesh to its descriptor. Not thread-safe: the kinds keep their plans and buffers. */
#pragma once

#include "mesh/mesh.h"
#include "value/descriptor.h"

/* Fills value_size(recipe, VALUE_DESCRIPTOR) bytes. Fails if the mesh has no area. */
bool descriptor_extract(const Mesh *mesh, const Recipe *recipe, Descriptor *descriptor,
                        Failure *failure);

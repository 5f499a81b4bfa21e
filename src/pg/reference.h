/* Reads a user's table or view of labelled descriptors. */
#pragma once

#include "value/descriptor.h"

/* Both arguments last only for the call, and so does memory allocated during it. */
typedef void (*ReferenceVisitor)(const Descriptor *descriptor, const text *label, void *state);

/*
 * Visits each row whose `descriptor` and `label` are not null, with the caller's rights and the
 * statement's snapshot.
 */
void reference_scan(Oid relation, Oid descriptor_type, ReferenceVisitor visit, void *state);

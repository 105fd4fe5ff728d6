/* SPDX-License-Identifier: MIT */
/* Named scopes. A tag holds a scope's number above an op, and is the key of a row or a layout. */
#ifndef MC_RUNTIME_SCOPE_H
#define MC_RUNTIME_SCOPE_H

#include "runtime/state.h"

#define MC_TAG_OP_MASK 0xff
#define MC_TAG_SCOPE_SHIFT 8
/* Tags the layouts that lead to a bare stack, for an event, and not to a row. */
#define MC_TAG_STACK UINT32_MAX

MC_INLINE uint32_t mc_tag(enum mc_op op)
{
	return mc_self.scope_tag | op;
}

void mc_scope_begin(const char *name);
void mc_scope_end(void);

/* Empty for no scope. */
const char *mc_scope_name(uint32_t tag);

#endif /* MC_RUNTIME_SCOPE_H */

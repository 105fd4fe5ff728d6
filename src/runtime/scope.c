/* SPDX-License-Identifier: MIT */
#include "runtime/rows.h"

#include <string.h>

#include "runtime/memory.h"

#define MAX_SCOPES 16384
#define MAX_COLLISIONS 128

enum {
	NO_SCOPE,
	TOO_MANY,
	TOO_DEEP,
	FIRST_NAMED
};

/* An open-addressed set, which any thread adds to and none removes from. */
static const char *names[MAX_SCOPES];

static char *keep(const char *name)
{
	char *copy = mc_take_lasting(strnlen(name, MC_SCOPE_BYTES - 1) + 1);

	if (copy)
		mc_copy_text(copy, name, MC_SCOPE_BYTES);
	return copy;
}

static uint16_t number_of(const char *name)
{
	uint64_t hash = 0;
	char *copy = NULL;

	for (size_t i = 0; i < MC_SCOPE_BYTES - 1 && name[i]; i++)
		hash = hash * 33 + (unsigned char)name[i];
	hash = mc_mix(hash, 0);

	for (unsigned int step = 0; step < MAX_COLLISIONS; step++) {
		unsigned int slot = (hash + step) % MAX_SCOPES;

		if (!mc_load_acquire(&names[slot])) {
			if (!copy && !(copy = keep(name)))
				break;
			mc_replace(&names[slot], NULL, copy);
		}
		if (!strncmp(mc_load_acquire(&names[slot]), name, MC_SCOPE_BYTES - 1))
			return FIRST_NAMED + slot;
	}
	return TOO_MANY;
}

static void set_depth(uint32_t depth)
{
	uint32_t scope = NO_SCOPE;

	if (depth)
		scope = depth > MC_SCOPE_DEPTH ? TOO_DEEP : mc_self.scopes[depth - 1];
	mc_self.scope_depth = depth;
	mc_self.scope_tag = scope << MC_TAG_SCOPE_SHIFT;
}

void mc_scope_begin(const char *name)
{
	uint32_t depth = mc_self.scope_depth++;

	mc_signal_barrier();
	if (depth < MC_SCOPE_DEPTH)
		mc_self.scopes[depth] = name && *name ? number_of(name) : NO_SCOPE;
	set_depth(depth + 1);
}

void mc_scope_end(void)
{
	if (mc_self.scope_depth)
		set_depth(mc_self.scope_depth - 1);
}

const char *mc_scope_name(uint32_t tag)
{
	static const char *const special[] = { "", "(too many scopes)",
					       "(scopes nested too deep)" };
	uint32_t scope = tag >> MC_TAG_SCOPE_SHIFT;

	return scope < FIRST_NAMED ? special[scope] : mc_load_acquire(&names[scope - FIRST_NAMED]);
}

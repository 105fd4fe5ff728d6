/* SPDX-License-Identifier: MIT */
/*
 * What the runtime couldn't do in a process, and the notice that says so. The collector sends it;
 * with no memcaller command, the runtime does. Each names only settings that its reader has.
 */
#ifndef MC_RUNTIME_TROUBLES_H
#define MC_RUNTIME_TROUBLES_H

#include <memcaller/events.h>
#include <stdbool.h>

enum mc_trouble {
	MC_TROUBLE_NO_MEMORY,
	MC_TROUBLE_BLOCK_MISSED,
	MC_TROUBLE_UNPATCHED,
	MC_TROUBLE_NO_PROBES,
	MC_TROUBLE_ARENA_FULL,
	MC_TROUBLE_SANDBOXED,
	MC_TROUBLE_OWN_MALLOC,
	MC_TROUBLE_OWN_MEMCPY,
	MC_TROUBLE_COUNT
};

static inline struct memcaller_notice mc_trouble_notice(enum mc_trouble trouble)
{
	/* clang-format off */
	static const struct memcaller_notice notices[MC_TROUBLE_COUNT] = {
		[MC_TROUBLE_NO_MEMORY] = { .id = "no-memory", .lossy = true, .message =
			"A process had no memory left for memcaller's own tables, so some of its stacks "
			"or live bytes are missing. Raise its limit on memory." },
		[MC_TROUBLE_BLOCK_MISSED] = { .id = "block-missed", .lossy = true, .message =
			"Some blocks couldn't be tracked, because a signal handler interrupted malloc or "
			"free or a thread was suspended inside one. Calls and bytes are exact; live "
			"bytes are not." },
		[MC_TROUBLE_UNPATCHED] = { .id = "unpatched", .message =
			"libc wasn't patched (--no-patch, a W^X policy or an unsupported CPU), so map "
			"and io lack the calls that libc makes itself, as in malloc, pthread_create and "
			"stdio." },
		[MC_TROUBLE_NO_PROBES] = { .id = "no-probes", .message =
			"A process couldn't load LTTng-UST, so it has totals and no per-call events." },
		[MC_TROUBLE_ARENA_FULL] = { .id = "arena-full", .lossy = true, .message =
			"The memory for counters filled up: later stacks were counted in overflow rows. "
			"Raise --arena-size, or lower --depth." },
		[MC_TROUBLE_SANDBOXED] = { .id = "sandboxed", .message =
			"A process may have installed a seccomp filter, so from then on its io wasn't "
			"timed or checked for page faults." },
		[MC_TROUBLE_OWN_MALLOC] = { .id = "own-malloc", .message =
			"A program has its own malloc, so the heap lacks the blocks that it doesn't get "
			"from libc's. Link it with memcaller-wrap, or with a shared allocator." },
		[MC_TROUBLE_OWN_MEMCPY] = { .id = "own-memcpy", .message =
			"A program has its own memcpy, so copies lack the calls that it doesn't pass to "
			"libc's. Link it with libc's memcpy to count them." },
	};
	/* clang-format on */

	return notices[trouble];
}

#endif /* MC_RUNTIME_TROUBLES_H */

/* SPDX-License-Identifier: MIT */
/*
 * What the runtime couldn't do in a process, and the notice that says so. The collector sends it;
 * with no memcaller command, the runtime does. Each names only settings that its reader has.
 */
#ifndef MC_BASE_WARNINGS_H
#define MC_BASE_WARNINGS_H

#include <memcaller/events.h>
#include <stdbool.h>

enum mc_runtime_warning {
	MC_WARNING_NO_MEMORY,
	MC_WARNING_BLOCK_MISSED,
	MC_WARNING_UNPATCHED,
	MC_WARNING_NO_PROBES,
	MC_WARNING_SHM_FULL,
	MC_WARNING_SANDBOXED,
	MC_WARNING_OWN_MALLOC,
	MC_WARNING_OWN_MEMCPY,
	MC_WARNING_OWN_NEW,
	MC_WARNING_UNBOUND,
	MC_WARNING_VALGRIND,
	MC_WARNING_NAMESPACE,
	MC_WARNING_TRACER_FORBIDDEN,
	MC_WARNING_BACKLOG_FULL,
	MC_WARNING_BAD_DEPTH,
	MC_WARNING_LATE,
	MC_WARNING_COUNT
};

static inline struct memcaller_notice mc_runtime_warning_notice(enum mc_runtime_warning warning)
{
	/* clang-format off */
	static const struct memcaller_notice notices[MC_WARNING_COUNT] = {
		[MC_WARNING_NO_MEMORY] = { .id = "no-memory", .lossy = true, .message =
			"A process had no memory left for memcaller's own tables, so some of its stacks "
			"or live bytes are missing. Raise its limit on memory." },
		[MC_WARNING_BLOCK_MISSED] = { .id = "block-missed", .lossy = true, .message =
			"Some blocks couldn't be tracked, because a signal handler interrupted malloc or "
			"free or a thread was suspended inside one. Calls and bytes are exact; live "
			"bytes are not." },
		[MC_WARNING_UNPATCHED] = { .id = "unpatched", .message =
			"libc wasn't patched, so map and io lack calls that libc makes itself, as in "
			"malloc, pthread_create and stdio. Unless that was asked for, the cause is a "
			"W^X policy, a breakpoint, a thread that started before memcaller, or the CPU." },
		[MC_WARNING_NO_PROBES] = { .id = "no-probes", .message =
			"A process couldn't load LTTng-UST, so it has totals and no per-call events." },
		[MC_WARNING_SHM_FULL] = { .id = "arena-full", .lossy = true, .message =
			"The memory for counters filled up: later stacks were counted in overflow rows. "
			"Raise --arena-size, or lower --depth." },
		[MC_WARNING_SANDBOXED] = { .id = "sandboxed", .message =
			"A seccomp filter forbids system calls that memcaller uses, so from then on "
			"times, page faults inside io, and the outer frames of stacks may be missing." },
		[MC_WARNING_OWN_MALLOC] = { .id = "own-malloc", .message =
			"A program has its own malloc, so the heap lacks the blocks that it doesn't get "
			"from libc's. Link it with memcaller-wrap, or with a shared allocator." },
		[MC_WARNING_OWN_MEMCPY] = { .id = "own-memcpy", .message =
			"A program has its own memcpy, so copies lack the calls that it doesn't pass to "
			"libc's. Link it with libc's memcpy to count them." },
		[MC_WARNING_OWN_NEW] = { .id = "own-new", .message =
			"A program has its own operator new, so the heap lacks the blocks that it doesn't "
			"get from malloc. Have it call memcaller_note_alloc() and memcaller_note_free(), "
			"or link it with memcaller-wrap-new." },
		[MC_WARNING_UNBOUND] = { .id = "unbound", .lossy = true, .message =
			"libc or an allocator was loaded before memcaller's library, and a security "
			"policy kept its calls from being redirected. Link the program itself with "
			"memcaller, before its other libraries." },
		[MC_WARNING_VALGRIND] = { .id = "valgrind", .message =
			"A program ran under a Valgrind tool that replaces malloc or memcpy, so those "
			"calls may be missing. Record it without Valgrind." },
		[MC_WARNING_NAMESPACE] = { .id = "namespace", .message =
			"A program loaded libraries with dlmopen or LD_AUDIT. They have a libc of their "
			"own, and their calls are missing." },
		[MC_WARNING_TRACER_FORBIDDEN] = { .id = "tracer-forbidden", .message =
			"A process installed a seccomp filter, changed namespaces or shared a thread's "
			"TLS, which LTTng-UST can't live with, so later calls have no events. memcaller "
			"exec and record still count them." },
		[MC_WARNING_BACKLOG_FULL] = { .id = "backlog-full", .lossy = true, .message =
			"Too many calls came while LTTng-UST couldn't take them, as in other libraries' "
			"constructors, and some have no event. memcaller exec counts them all." },
		[MC_WARNING_BAD_DEPTH] = { .id = "bad-depth", .message =
			"MEMCALLER_DEPTH isn't a number from 1 to 512, so stacks have up to 128 frames." },
		[MC_WARNING_LATE] = { .id = "late", .message =
			"memcaller's library came with a plugin. Earlier calls are missing, and so are those "
			"through a pointer to malloc or free that was stored earlier. Link the program "
			"itself with memcaller to see them." },
	};
	/* clang-format on */

	return notices[warning];
}

#endif /* MC_BASE_WARNINGS_H */

/* SPDX-License-Identifier: MIT */
/*
 * mlockall() counts every mapping against RLIMIT_MEMLOCK, ours too. Where that makes it fail, the
 * program's own mappings are locked one by one.
 */
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "runtime/memory.h"
#include "runtime/modules.h"
#include "shim/shim.h"

struct locking {
	bool counting;
	int flags;
	uint64_t bytes;
};

static void lock_part(struct locking *locking, const struct mc_mapping_line *line, uintptr_t start,
		      uintptr_t end)
{
	bool on_fault = locking->flags & MCL_ONFAULT || !line->accessible;

	if (start >= end)
		return;
	locking->bytes += end - start;
	/* Like mlockall(), this goes on past a mapping that can't be filled. */
	if (!locking->counting)
		mc_syscall(SYS_mlock2, start, end - start, on_fault ? MLOCK_ONFAULT : 0);
}

/* What can't be accessed includes the unused part of its threads' arenas. */
static bool may_be_tracers(const struct mc_mapping_line *line)
{
	return mc_process.settings.per_call &&
	       (!line->accessible || mc_is_tracer_stack(line->start, line->end) ||
		strstr(line->path, "lttng-ust") || strstr(line->path, "/shm-ust-"));
}

static bool lock_line(const struct mc_mapping_line *line, void *data)
{
	struct mc_range library = mc_module_range(&mc_process), own;
	uintptr_t start = line->start, page = getauxval(AT_PAGESZ);

	if (may_be_tracers(line))
		return false;
	if (mc_range_has(&library, start))
		start = MC_ROUND_UP(library.start + library.size, page);
	while (start < line->end && (own = mc_own_memory_from(start)).size &&
	       own.start < line->end) {
		lock_part(data, line, start, own.start);
		start = MC_ROUND_UP(own.start + own.size, page);
	}
	lock_part(data, line, start, line->end);
	return false;
}

static bool lock_the_programs(int flags)
{
	struct locking locking = { .counting = true, .flags = flags };
	uint64_t limit[2];
	char line[128];

	if (!mc_may_call(SYS_mlock2) || mc_syscall(SYS_prlimit64, 0, RLIMIT_MEMLOCK, NULL, limit))
		return false;
	mc_search_maps(line, sizeof(line), lock_line, &locking);
	if (!locking.bytes || locking.bytes > limit[0])
		return false;
	/* Each call replaces what the last one said about the future. */
	if (flags & MCL_FUTURE ? mc_syscall(SYS_mlockall, flags & ~MCL_CURRENT)
			       : mc_process.locks_future && mc_syscall(SYS_munlockall))
		return false;
	locking.counting = false;
	mc_search_maps(line, sizeof(line), lock_line, &locking);
	return true;
}

MC_HOOK(int, mlockall, (int flags))
{
	bool running = mc_shim_is_running();
	int saved_errno = errno, result = MC_REAL(mlockall)(flags);

	if (running && result && errno == ENOMEM) {
		result = lock_the_programs(flags) ? 0 : -1;
		errno = result ? ENOMEM : saved_errno;
	}
	if (!result)
		mc_process.locks_future = flags & MCL_FUTURE;
	return result;
}

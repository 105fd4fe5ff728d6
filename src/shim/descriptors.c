/* SPDX-License-Identifier: MIT */
/*
 * Keeps the tracer's descriptors out of the program's way, in per-call mode. They are moved high,
 * where no shell redirects to, and the program's attempts to close them are ignored: the tracer
 * would go on writing to whatever took their numbers.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/dynamic.h"
#include "runtime/tracer.h"
#include "shim/hook.h"

#define FIRST_HIGH 1024
#define GUARDED 8192

static bool guarded[GUARDED];
static bool any_guarded;

static bool is_guarded(unsigned int fd)
{
	return fd < GUARDED && mc_load(&guarded[fd]);
}

static int move_high(int fd)
{
	struct rlimit limit;
	int moved;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC,
		      limit.rlim_cur >= 2 * FIRST_HIGH ? FIRST_HIGH : (int)limit.rlim_cur / 2);
	if (moved < 0)
		return fd;
	syscall(SYS_close, fd);
	return moved;
}

/* The tracer calls this for each descriptor that it gets, and goes on with the one returned. */
MC_EXPORT int lttng_ust_add_fd_to_tracker(int fd)
{
	/* Its threads call this while the dlopen() that started them holds dlsym()'s lock. */
	int (*real)(int) = mc_symbol_anywhere(__func__);

	if (!mc_process.settings.per_call)
		return real(fd);
	fd = real(move_high(fd));
	if (fd >= 0 && fd < GUARDED) {
		mc_store(&guarded[fd], true);
		mc_store(&any_guarded, true);
	}
	return fd;
}

MC_INTERPOSE(int, close, (int fd))
{
	mc_shim_start();
	if (unlikely(is_guarded(fd))) {
		if (!mc_self.muted && !mc_tracer_owns((void *)MC_RETURN_ADDRESS())) {
			errno = EBADF;
			return -1;
		}
		mc_store(&guarded[fd], false);
	}
	return MC_REAL(close)(fd);
}

MC_INTERPOSE(int, close_range, (unsigned int first, unsigned int last, int flags))
{
	mc_shim_start();
	if (!mc_load(&any_guarded) || first > last)
		return MC_REAL(close_range)(first, last, flags);

	for (unsigned int fd = first; fd <= last && fd < GUARDED; fd++) {
		if (!is_guarded(fd))
			continue;
		if (first < fd && MC_REAL(close_range)(first, fd - 1, flags))
			return -1;
		first = fd + 1;
	}
	return first <= last ? MC_REAL(close_range)(first, last, flags) : 0;
}

MC_INTERPOSE(void, closefrom, (int first))
{
	int end = GUARDED, saved_errno = errno;

	mc_shim_start();
	first = first < 0 ? 0 : first;
	while (end > first && !(mc_load(&any_guarded) && is_guarded(end - 1)))
		end--;
	/* Kernels before 5.9 have no close_range. */
	if (first < end && hook_close_range(first, end - 1, 0))
		for (int fd = first; fd < end; fd++)
			if (!is_guarded(fd))
				syscall(SYS_close, fd);
	errno = saved_errno;
	MC_REAL(closefrom)(end > first ? end : first);
}

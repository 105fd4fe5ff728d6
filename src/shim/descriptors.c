/* SPDX-License-Identifier: MIT */
/*
 * Keeps the tracer's descriptors out of the program's way, in per-call mode. They are moved high,
 * where no shell redirects to, and the program's attempts to close them are ignored: the tracer
 * would go on writing to whatever took their numbers. If the program insists on a number, the
 * descriptor moves again, and the tracer's calls are made to follow it.
 */
#include "shim/shim.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/seccomp.h"
#include "runtime/dynamic.h"
#include "runtime/shm.h"
#include "runtime/tracer.h"

#define FIRST_HIGH 1024
#define GUARDED 8192
#define ADD_TO_TRACKER "lttng_ust_add_fd_to_tracker"

static bool guarded[GUARDED];
static bool any_guarded;
/* By the number that the tracer knows; 0 if that is still the descriptor's. */
static uint16_t moved_to[GUARDED];

static bool is_guarded(unsigned int fd)
{
	return fd < GUARDED && mc_load(&guarded[fd]);
}

/* Returns -1 if there is no room. The tracer mustn't get a number that it thinks it has. */
static int copy_high(int fd)
{
	struct rlimit limit;
	int copy = FIRST_HIGH - 1;

	if (mc_may_call(SYS_prlimit64) && !getrlimit(RLIMIT_NOFILE, &limit) &&
	    limit.rlim_cur < 2 * FIRST_HIGH)
		copy = (int)limit.rlim_cur / 2 - 1;
	while ((copy = mc_syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, copy + 1)) >= 0 &&
	       copy < GUARDED && mc_load(&moved_to[copy]))
		mc_syscall(SYS_close, copy);
	return copy;
}

/* The tracer calls this for each descriptor that it gets, and goes on with the one returned. */
static int add_to_tracker(int fd)
{
	/* Its threads call this while the dlopen() that started them holds dlsym()'s lock. */
	int (*real)(int) = mc_symbol_anywhere(ADD_TO_TRACKER);
	int moved = copy_high(fd);

	if (moved >= 0)
		mc_syscall(SYS_close, fd);
	fd = real(moved < 0 ? fd : moved);
	if (fd >= 0 && fd < GUARDED) {
		mc_store(&guarded[fd], true);
		mc_store(&any_guarded, true);
	}
	return fd;
}

void mc_close_tracer_descriptors(void)
{
	for (int fd = 0; fd < GUARDED; fd++) {
		if (is_guarded(fd))
			mc_syscall(SYS_close, fd);
		mc_store(&guarded[fd], false);
	}
}

MC_HOOK(int, close, (int fd))
{
	mc_shim_start();
	if (unlikely(is_guarded(fd))) {
		errno = EBADF;
		return -1;
	}
	return MC_REAL(close)(fd);
}

MC_HOOK(int, close_range, (unsigned int first, unsigned int last, int flags))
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

MC_HOOK(void, closefrom, (int first))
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
				mc_syscall(SYS_close, fd);
	errno = saved_errno;
	MC_REAL(closefrom)(end > first ? end : first);
}

static int follow(int fd)
{
	return (unsigned int)fd < GUARDED ? mc_load(&moved_to[fd]) ?: fd : fd;
}

/* What the tracer does with a descriptor once it has set it up. */
#define FOLLOWING(type, name, parameters, ...)               \
	static type following_##name parameters              \
	{                                                    \
		bool muted = mc_mute();                      \
		type result = name(follow(fd), __VA_ARGS__); \
                                                             \
		mc_self.muted = muted;                       \
		return result;                               \
	}

/* clang-format off */
FOLLOWING(ssize_t, write, (int fd, const void *bytes, size_t size), bytes, size)
FOLLOWING(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags), message, flags)
FOLLOWING(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags), message, flags)
FOLLOWING(int, shutdown, (int fd, int how), how)
/* clang-format on */

static int following_close(int fd)
{
	int present = follow(fd);

	if ((unsigned int)fd < GUARDED)
		mc_store(&moved_to[fd], 0);
	if ((unsigned int)present < GUARDED)
		mc_store(&guarded[present], false);
	return MC_REAL(close)(present);
}

static void rebind_in_tracer(const char *name, void *function)
{
	for_each_link_map(module)
		if (mc_tracer_owns(module->l_ld))
			mc_rebind_import(module, name, function);
}

void mc_claim_tracer_descriptors(void)
{
	static bool claimed;

	if (claimed)
		return;
	rebind_in_tracer(ADD_TO_TRACKER, add_to_tracker);
	rebind_in_tracer("close", following_close);
	claimed = true;
}

/* A child of vfork shares our tables but not our descriptors, and is about to exec. */
static void vacate(int fd)
{
	int saved_errno = errno, known_as = fd, copy;

	if (likely(!is_guarded(fd)) || mc_self.muted || mc_process_id() != mc_image.identity.pid)
		return;
	copy = copy_high(fd);
	if (copy > 0 && copy < GUARDED) {
		for (int number = 0; number < GUARDED; number++)
			if (mc_load(&moved_to[number]) == fd)
				known_as = number;
		rebind_in_tracer("write", following_write);
		rebind_in_tracer("sendmsg", following_sendmsg);
		rebind_in_tracer("recvmsg", following_recvmsg);
		rebind_in_tracer("shutdown", following_shutdown);
		mc_store(&guarded[copy], true);
		mc_store(&moved_to[known_as], copy);
		mc_store(&guarded[fd], false);
	}
	errno = saved_errno;
}

MC_HOOK(int, dup2, (int old, int fd))
{
	mc_shim_start();
	if (old != fd)
		vacate(fd);
	return MC_REAL(dup2)(old, fd);
}

MC_HOOK(int, dup3, (int old, int fd, int flags))
{
	mc_shim_start();
	if (old != fd)
		vacate(fd);
	return MC_REAL(dup3)(old, fd, flags);
}

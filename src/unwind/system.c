/* SPDX-License-Identifier: MIT */
#include "unwind/system.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/file.h"

void *mc_raw_mmap(void *address, size_t size, int protection, int flags, int fd, int64_t offset)
{
#if defined(SYS_mmap2)
	const int64_t unit = 4096;

	if (offset % unit || (uint64_t)offset / unit > UINT32_MAX) {
		errno = EINVAL;
		return MAP_FAILED;
	}
	return (void *)syscall(SYS_mmap2, address, size, protection, flags, fd,
			       (long)(offset / unit));
#elif defined(__s390x__)
	long arguments[] = { (long)address, size, protection, flags, fd, offset };

	return (void *)syscall(SYS_mmap, arguments);
#else
	return (void *)syscall(SYS_mmap, address, size, (long)protection, (long)flags, (long)fd,
			       offset);
#endif
}

void *mc_map(size_t size, int protection, int flags, int fd)
{
	void *start = MAP_FAILED;

	if (mc_may_call(MC_SYS_MMAP, NULL, size, protection, flags, fd))
		start = mc_raw_mmap(NULL, size, protection, flags, fd, 0);
	return start == MAP_FAILED ? NULL : start;
}

struct mc_bytes mc_map_whole_file(const char *path)
{
	MC_KEEP_ERRNO();
	int fd = mc_open_to_read(path);
	long size = fd < 0 ? 0 : mc_syscall(SYS_lseek, fd, 0, SEEK_END);
	const uint8_t *data = size > 0 ? mc_map(size, PROT_READ, MAP_PRIVATE, fd) : NULL;

	if (fd >= 0)
		mc_syscall(SYS_close, fd);
	return (struct mc_bytes){ data, data ? size : 0 };
}

void *mc_map_zeros(size_t size)
{
	MC_KEEP_ERRNO();

	return mc_map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

void mc_unmap(const void *start, size_t size)
{
	MC_KEEP_ERRNO();

	if (start)
		mc_syscall(SYS_munmap, start, size);
}

/*
 * Asked to requeue no waiter, futex only reads the word. Unlike mincore and msync it notices guard
 * pages, and any seccomp filter that allows threads allows it.
 */
bool mc_is_readable(uintptr_t address)
{
	MC_KEEP_ERRNO();
	uintptr_t word = address & -MC_SMALLEST_PAGE;

	return !mc_syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, word) ||
	       errno == EAGAIN;
}

bool mc_may_test_pages(void)
{
	return mc_may_call(SYS_futex, NULL, FUTEX_CMP_REQUEUE_PRIVATE);
}

bool mc_is_passable(const void *start, size_t size)
{
	uintptr_t first = (uintptr_t)start, own = (uintptr_t)&first & -MC_SMALLEST_PAGE;

	if (!first || first + size < first)
		return false;
	/* Most such memory is on the stack, in the page that we stand on. */
	for (uintptr_t page = first & -MC_SMALLEST_PAGE; page < first + size;
	     page += MC_SMALLEST_PAGE)
		if (page != own && !mc_is_readable(page) && mc_may_test_pages())
			return false;
	return true;
}

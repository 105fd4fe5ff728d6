// SPDX-License-Identifier: MIT
/* Preloaded, it answers perf_event_open as a kernel does that samples no registers or page sizes.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#define SAMPLE_PAGE_SIZE (1U << 22)

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	static __typeof__(syscall) *real;
	const struct perf_event_attr *attr = (const void *)a;

	if (number == SYS_perf_event_open &&
	    attr->sample_type & (SAMPLE_PAGE_SIZE | PERF_SAMPLE_REGS_USER)) {
		errno = attr->sample_type & SAMPLE_PAGE_SIZE ? EINVAL : ENOSYS;
		return -1;
	}
	if (!real)
		real = dlsym(RTLD_NEXT, "syscall");
	return real(number, a, b, c, d, e, f);
}

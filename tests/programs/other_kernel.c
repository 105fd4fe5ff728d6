// SPDX-License-Identifier: MIT
/* Preloaded, it answers perf_event_open as another kernel would. A macro chooses which. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#define SAMPLE_PAGE_SIZE (1U << 22)

#ifndef NO_REGISTERS
#define NO_REGISTERS 0
#endif
#ifndef NO_COUNT_OF_LOST
#define NO_COUNT_OF_LOST NO_REGISTERS
#endif
#ifndef FORBIDS
#define FORBIDS 0
#endif
/* Events for the CPUs from this one up are made, and inherited, but see nothing. */
#ifndef REAL_CPUS
#define REAL_CPUS 1000000
#endif

static int refusal(const struct perf_event_attr *attr)
{
	if ((NO_COUNT_OF_LOST && attr->read_format) ||
	    (NO_REGISTERS && attr->sample_type & SAMPLE_PAGE_SIZE))
		return EINVAL;
	if (NO_REGISTERS && attr->sample_type & PERF_SAMPLE_REGS_USER)
		return ENOSYS;
	return FORBIDS ? EACCES : 0;
}

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	static __typeof__(syscall) *real;
	struct perf_event_attr attr;

	if (!real)
		real = dlsym(RTLD_NEXT, "syscall");
	if (number != SYS_perf_event_open)
		return real(number, a, b, c, d, e, f);
	attr = *(const struct perf_event_attr *)a;
	errno = refusal(&attr);
	if (errno)
		return -1;
	if ((int)c >= REAL_CPUS) {
		attr.config = PERF_COUNT_SW_DUMMY;
		attr.task = attr.comm = attr.comm_exec = attr.mmap = attr.mmap2 = 0;
		c = 0;
	}
	return real(number, (long)&attr, b, c, d, e, f);
}

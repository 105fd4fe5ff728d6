/* SPDX-License-Identifier: MIT */
/*
 * The system calls that we make for ourselves inside a program. Its seccomp filter may kill it for
 * one that it never makes, so each of ours is first put to a copy of the filter.
 */
#ifndef MC_BASE_SECCOMP_H
#define MC_BASE_SECCOMP_H

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

struct mc_system_call {
	long number;
	long arguments[6];
};

enum mc_verdict {
	MC_ALLOWED,
	MC_FAILS, /* with an errno */
	MC_FATAL, /* or noticed, by a signal handler or a supervisor */
};

struct mc_filter {
	struct mc_filter *next;
	bool refused;	     /* by the kernel */
	unsigned int length; /* 0 forbids everything */
	struct sock_filter code[];
};

/* For every thread, though the filter may be one thread's. It must last for good. */
void mc_seccomp_add(struct mc_filter *filter);

/* Gives the SECCOMP_RET_ value. */
uint32_t mc_filter_run(const struct mc_filter *filter, const struct mc_system_call *call);

enum mc_verdict mc_filter_judge(const struct mc_filter *filter, const struct mc_system_call *call);

/* The harshest of all the filters' verdicts. */
enum mc_verdict mc_seccomp_judge(const struct mc_system_call *call);

/* The program may have replaced syscall(), so the runtime sets this before it makes any call. */
extern long (*mc_libc_syscall)(long number, ...);

bool mc_seccomp_allows(long number, long a, long b, long c, long d, long e, long f);
long mc_checked_syscall(long number, long a, long b, long c, long d, long e, long f);

/* Makes a number and up to six arguments into seven words. */
#define MC_CALL_WORDS(...) MC_CALL_WORDS_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define MC_CALL_WORDS_(number, a, b, c, d, e, f, ...) \
	number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)

#define mc_may_call(...) mc_seccomp_allows(MC_CALL_WORDS(__VA_ARGS__))

/* As syscall(), but a call that isn't allowed isn't made, and fails with EPERM. */
#define mc_syscall(...) mc_checked_syscall(MC_CALL_WORDS(__VA_ARGS__))

/* The names that differ between CPUs. */
#ifdef SYS_mmap2
#define MC_SYS_MMAP SYS_mmap2
#else
#define MC_SYS_MMAP SYS_mmap
#endif
#ifdef SYS_clock_gettime64
#define MC_SYS_CLOCK_GETTIME SYS_clock_gettime64
#else
#define MC_SYS_CLOCK_GETTIME SYS_clock_gettime
#endif
#ifndef SYS_futex
#define SYS_futex SYS_futex_time64
#endif

#endif /* MC_BASE_SECCOMP_H */

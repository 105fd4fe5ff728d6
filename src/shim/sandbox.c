/* SPDX-License-Identifier: MIT */
/* Learns of each seccomp filter before the kernel does, and gets what we will need under it. */

#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>

#include "base/seccomp.h"
#include "runtime/clock.h"
#include "runtime/memory.h"
#include "runtime/shm.h"
#include "shim/shim.h"
#include "unwind/system.h"

/* For the rows and tables to come. Past this, calls go to overflow rows. */
#define RESERVE_BYTES (sizeof(long) * sizeof(long) << 20)

#define ANY_FILE 1023
#define FIRST_CALL (SYS_exit / 1000 * 1000) /* MIPS starts at 4000 */
#define CALL_COUNT 512
#define WRITABLE (PROT_READ | PROT_WRITE)

/* clang-format off */
#define CALL(number, ...) { number, { __VA_ARGS__ } }

/* With typical arguments. The clock usually needs no call, but that is the kernel's choice. */
static const struct mc_system_call timing[] = {
	CALL(MC_SYS_CLOCK_GETTIME, CLOCK_MONOTONIC),
	CALL(MC_SYS_CLOCK_GETTIME, CLOCK_THREAD_CPUTIME_ID),
};

static const struct mc_system_call growing[] = {
	CALL(MC_SYS_MMAP, 0, 1, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1),
	CALL(SYS_mprotect, 0, 1, WRITABLE),
};

static const struct mc_system_call looking[] = {
	CALL(SYS_getrusage, RUSAGE_THREAD),
	CALL(SYS_futex, 0, FUTEX_CMP_REQUEUE_PRIVATE),
};

static const struct mc_system_call starting[] = {
#ifdef SYS_shmat
	CALL(SYS_shmat, 0), CALL(SYS_shmctl, 0),
#endif
#ifdef SYS_ipc
	CALL(SYS_ipc, 0),
#endif
	CALL(SYS_mprotect, 0, 1, WRITABLE | PROT_EXEC), CALL(SYS_madvise, 0, 1, MADV_WIPEONFORK),
	CALL(SYS_prctl, PR_GET_NAME), CALL(SYS_prlimit64, 0), CALL(SYS_statx, 0), CALL(SYS_readlinkat, 0),
	CALL(SYS_lseek, 0), CALL(SYS_getpid, 0), CALL(SYS_getppid, 0), CALL(SYS_gettid, 0), CALL(SYS_getcwd, 0),
	CALL(SYS_tgkill, 0), CALL(SYS_sched_yield, 0), CALL(SYS_munmap, 0),
};

/* LTTng-UST's, in a probe; and when it starts, forks and exits. */
static const struct mc_system_call firing[] = {
	CALL(SYS_write, ANY_FILE), CALL(SYS_rt_sigprocmask, 0), CALL(SYS_rt_sigpending, 0),
	CALL(SYS_getcpu, 0), CALL(SYS_futex, 0),
};

static const struct mc_system_call tracing[] = {
	CALL(SYS_clone, CLONE_VM | CLONE_THREAD), CALL(SYS_socket, AF_UNIX), CALL(SYS_connect, 0),
	CALL(SYS_sendmsg, ANY_FILE), CALL(SYS_recvmsg, ANY_FILE), CALL(SYS_close, ANY_FILE),
	CALL(SYS_openat, 0), CALL(SYS_munmap, 0), CALL(SYS_tgkill, 0), CALL(SYS_membarrier, 0),
	CALL(SYS_getpid, 0), CALL(SYS_rt_sigaction, 0), CALL(SYS_setsockopt, ANY_FILE),
	CALL(SYS_fcntl, ANY_FILE), CALL(SYS_ftruncate, ANY_FILE), CALL(SYS_fchmod, ANY_FILE),
	CALL(SYS_read, ANY_FILE), CALL(SYS_lseek, ANY_FILE), CALL(SYS_shutdown, ANY_FILE),
	CALL(SYS_getuid, 0), CALL(SYS_geteuid, 0), CALL(SYS_getgid, 0), CALL(SYS_getppid, 0),
	CALL(SYS_gettid, 0), CALL(SYS_umask, 0), CALL(SYS_wait4, 0), CALL(SYS_madvise, 0),
	CALL(SYS_prctl, PR_SET_NAME), CALL(SYS_prlimit64, 0), CALL(SYS_statx, 0), CALL(SYS_clone3, 0),
	CALL(SYS_set_robust_list, 0), CALL(SYS_rseq, 0), CALL(SYS_exit, 0),
#ifdef SYS_newfstatat
	CALL(SYS_newfstatat, 0), CALL(SYS_fstat, ANY_FILE),
#endif
};
/* clang-format on */

static enum mc_verdict judge(const struct mc_filter *filter, const struct mc_system_call *calls,
			     size_t count)
{
	enum mc_verdict harshest = MC_ALLOWED;

	for (size_t i = 0; i < count; i++) {
		enum mc_verdict verdict =
			filter ? mc_filter_judge(filter, &calls[i]) : mc_seccomp_judge(&calls[i]);

		harshest = verdict > harshest ? verdict : harshest;
	}
	return harshest;
}

/* With no filter, by all that are installed. */
#define JUDGE(filter, calls) judge(filter, calls, MC_ARRAY_SIZE(calls))

bool mc_sandbox_would_kill_runtime(void)
{
	return JUDGE(NULL, timing) == MC_FATAL || JUDGE(NULL, growing) == MC_FATAL ||
	       JUDGE(NULL, looking) == MC_FATAL || JUDGE(NULL, starting) == MC_FATAL ||
	       (mc_process.settings.per_call &&
		(JUDGE(NULL, firing) == MC_FATAL || JUDGE(NULL, tracing) == MC_FATAL));
}

/* libc tries clone3 first, and goes on to clone only if the kernel seems to lack it. */
static bool refuses_threads(const struct mc_filter *filter)
{
	const struct mc_system_call first = CALL(SYS_clone3, 0);
	bool lacking = mc_filter_run(filter, &first) == (SECCOMP_RET_ERRNO | ENOSYS);

	return mc_filter_judge(filter, lacking ? &tracing[0] : &first);
}

/* That is meant to end a program with one thread, and the tracer's would keep it alive. */
static bool kills_threads(const struct mc_filter *filter)
{
	for (long number = FIRST_CALL; number < FIRST_CALL + CALL_COUNT; number++) {
		const struct mc_system_call call = CALL(number, 0);

		if ((mc_filter_run(filter, &call) & SECCOMP_RET_ACTION_FULL) ==
		    SECCOMP_RET_KILL_THREAD)
			return true;
	}
	return false;
}

static bool hinders_tracer(const struct mc_filter *filter)
{
	return JUDGE(filter, firing) || JUDGE(filter, tracing) == MC_FATAL ||
	       refuses_threads(filter) || kills_threads(filter);
}

static void prepare_for(const struct mc_filter *filter)
{
	bool no_clock = JUDGE(filter, timing), no_memory = JUDGE(filter, growing);

	if (no_clock || JUDGE(filter, looking))
		mc_image_warn(MC_WARNING_SANDBOXED);
	if (no_clock || no_memory || (mc_process.settings.per_call && hinders_tracer(filter)))
		mc_dismiss_tracer();
	if (no_memory && mc_shm) {
		mc_memory_reserve(RESERVE_BYTES);
		mc_shm_open_more(RESERVE_BYTES);
	}
	if (no_clock)
		mc_clock_forbid();
}

/* NULL for a request that the kernel will refuse. libseccomp makes such to see what it knows. */
static struct mc_filter *copy_filter(bool strict, const struct sock_fprog *program)
{
	static struct mc_filter forbids_all;
	static uint32_t spare_used;
	struct mc_filter *filter;
	size_t size = 0;

	if (!strict) {
		if (!mc_is_passable(program, sizeof(*program)) || program->len - 1U >= BPF_MAXINSNS)
			return NULL;
		size = program->len * sizeof(*program->filter);
		if (!mc_is_passable(program->filter, size))
			return NULL;
	}
	filter = mc_take_lasting(sizeof(*filter) + size);
	if (!filter)
		return mc_replace(&spare_used, 0, 1) ? &forbids_all : NULL;
	filter->length = size / sizeof(*filter->code);
	if (size)
		mc_copy_bytes(filter->code, program->filter, size);
	return filter;
}

/* Another thread may get the filter too, so we obey it from just before it is installed. */
static struct mc_filter *expect_filter(bool strict, const struct sock_fprog *program)
{
	MC_KEEP_ERRNO();
	struct mc_filter *filter = copy_filter(strict, program);

	if (filter) {
		prepare_for(filter);
		mc_seccomp_add(filter);
	}
	return filter;
}

MC_HOOK(int, prctl,
	(int option, unsigned long a, unsigned long b, unsigned long c, unsigned long d))
{
	bool running = mc_shim_is_running();
	struct mc_filter *filter = NULL;
	int result;

	if (running && option == PR_SET_SECCOMP &&
	    (a == SECCOMP_MODE_STRICT || a == SECCOMP_MODE_FILTER))
		filter = expect_filter(a == SECCOMP_MODE_STRICT, (const void *)b);
	if (running && option == PR_SET_TSC && a == PR_TSC_SIGSEGV) {
		mc_image_warn(MC_WARNING_SANDBOXED);
		mc_dismiss_tracer();
		mc_clock_forbid();
	}
	result = ((__typeof__(prctl) *)about_prctl.real)(option, a, b, c, d);
	if (filter && result)
		mc_store(&filter->refused, true);
	return result;
}

/* The tracer cancels its threads when it ends, but one that waits for a daemon wouldn't notice. */
static long wait_cancellably(const long *a)
{
	long result;
	int type;

	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
	result = mc_syscall(SYS_futex, a[0], a[1], a[2], a[3]);
	pthread_setcanceltype(type, NULL);
	return result;
}

/* libc has no function for seccomp(). MIPS has calls with seven arguments. */
MC_HOOK(long, syscall, (long number, ...))
{
	struct mc_filter *filter = NULL;
	long a[7], result;
	va_list list;

	va_start(list, number);
	for (size_t i = 0; i < MC_ARRAY_SIZE(a); i++)
		a[i] = va_arg(list, long);
	va_end(list);
	if (unlikely(!MC_REAL(syscall)))
		mc_shim_start();
	if (unlikely(number == SYS_seccomp) && mc_shim_is_running() &&
	    ((int)a[0] == SECCOMP_SET_MODE_FILTER || (!(int)a[0] && !(int)a[1] && !a[2])))
		filter = expect_filter((int)a[0] == SECCOMP_SET_MODE_STRICT, (const void *)a[2]);
	if (unlikely(number == SYS_prctl) && a[0] == PR_SET_SECCOMP)
		return hook_prctl(a[0], a[1], a[2], a[3], a[4]);
	if (unlikely(number == SYS_futex) && a[1] == FUTEX_WAIT && mc_self.is_tracers)
		return wait_cancellably(a);
	result = MC_REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
	if (filter && result < 0)
		mc_store(&filter->refused, true);
	return result;
}

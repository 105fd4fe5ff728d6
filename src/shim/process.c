/* SPDX-License-Identifier: MIT */
/* Calls that change what the runtime may assume about its process. */
#include <sched.h>
#include <stdarg.h>
#include <sys/resource.h>

#include "runtime/modules.h"
#include "runtime/tracer.h"
#include "shim/hook.h"

/* dlopen() is left alone, because it searches the RUNPATH of its caller. */
MC_HOOK(int, dlclose, (void *library))
{
	int result;

	mc_shim_start();
	result = MC_REAL(dlclose)(library);
	mc_modules_recheck();
	return result;
}

static int limit_changed(int resource, int result)
{
	MC_KEEP_ERRNO();

	if (mc_shm && resource == RLIMIT_AS)
		mc_shm_fit_limit();
	return result;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument list */
#define SET_LIMIT(name, parameters, arguments)                           \
	MC_HOOK(int, name, parameters)                                   \
	{                                                                \
		mc_shim_start();                                         \
		return limit_changed(resource, MC_REAL(name) arguments); \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
SET_LIMIT(setrlimit, (int resource, const void *limit), (resource, limit))
SET_LIMIT(setrlimit64, (int resource, const void *limit), (resource, limit))
SET_LIMIT(prlimit, (pid_t pid, int resource, const void *limit, void *old),
	  (pid, resource, limit, old))
SET_LIMIT(prlimit64, (pid_t pid, int resource, const void *limit, void *old),
	  (pid, resource, limit, old))
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): a parameter list */
#define EXIT_AT_ONCE(name)                     \
	MC_HOOK(void, name, (int status))      \
	{                                      \
		if (mc_shim_is_running())      \
			mc_tracer_end_image(); \
		MC_REAL(name)(status);         \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

EXIT_AT_ONCE(_exit)
EXIT_AT_ONCE(_Exit)

/* Unlike atexit(), this ties no handler to a library, so it may run after every destructor. */
MC_HOOK(int, on_exit, (void (*handler)(int, void *), void *argument))
{
	if (mc_shim_is_running())
		mc_tracer_await_exit();
	return MC_REAL(on_exit)(handler, argument);
}

MC_HOOK(int, clone, (int (*routine)(void *), void *stack, int flags, void *argument, ...))
{
	void *parent_tid, *tls, *child_tid;
	va_list list;

	va_start(list, argument);
	parent_tid = va_arg(list, void *);
	tls = va_arg(list, void *);
	child_tid = va_arg(list, void *);
	va_end(list);
	if (mc_shim_is_running() && (flags & (CLONE_VM | CLONE_SETTLS | CLONE_VFORK)) == CLONE_VM) {
		mc_tracer_warn_of_gap();
		mc_thread_ctx_share_thread();
	}
	return MC_REAL(clone)(routine, stack, flags, argument, parent_tid, tls, child_tid);
}

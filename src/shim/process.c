/* SPDX-License-Identifier: MIT */
/* Calls that change what the runtime may assume about its process. */
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "runtime/image.h"
#include "runtime/modules.h"
#include "runtime/tracer.h"
#include "shim/hook.h"
#include "unwind/system.h"

/* Of a limit on the address space, the arena keeps this fraction for rows to come. */
#define ARENA_SHARE 16

/* dlopen() is left alone, because it searches the RUNPATH of its caller. */
MC_INTERPOSE(int, dlclose, (void *library))
{
	int result;

	mc_shim_start();
	result = MC_REAL(dlclose)(library);
	mc_modules_recheck();
	return result;
}

/* Giving up new privileges comes before an unprivileged seccomp filter, however that is loaded. */
MC_INTERPOSE(int, prctl,
	     (int option, unsigned long a, unsigned long b, unsigned long c, unsigned long d))
{
	mc_shim_start();
	if (option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP)
		mc_process.sandboxed = mc_files_forbidden = true;
	return ((__typeof__(prctl) *)real_prctl.function)(option, a, b, c, d);
}

/* The arena is sparse, but RLIMIT_AS counts all of it against the program. */
static int limit_changed(int resource, int result)
{
	int saved_errno = errno;
	struct rlimit limit;

	if (mc_arena && resource == RLIMIT_AS && !getrlimit(RLIMIT_AS, &limit) &&
	    limit.rlim_cur != RLIM_INFINITY)
		mc_arena_shrink(limit.rlim_cur / ARENA_SHARE);
	errno = saved_errno;
	return result;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument list */
#define SET_LIMIT(name, parameters, arguments)                           \
	MC_INTERPOSE(int, name, parameters)                              \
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

struct thread_start {
	void *(*routine)(void *);
	void *argument;
	bool tracers;
};

static void *start_thread(void *data)
{
	struct thread_start start = *(struct thread_start *)data;

	mc_mute();
	free(data);
	mc_self.muted = start.tracers;
	if (!start.tracers)
		mc_tracer_prepare_thread();
	return start.routine(start.argument);
}

/* With the tracer loaded, a new thread is either the tracer's own, or must be prepared for it. */
MC_INTERPOSE(int, pthread_create,
	     (pthread_t * thread, const pthread_attr_t *attributes, void *(*routine)(void *),
	      void *argument))
{
	struct thread_start *start = NULL;
	bool muted;
	int error;

	mc_shim_start();
	if (mc_process.settings.per_call) {
		muted = mc_mute();
		start = malloc(sizeof(*start));
		mc_self.muted = muted;
	}
	if (!start)
		return MC_REAL(pthread_create)(thread, attributes, routine, argument);

	*start = (struct thread_start){ routine, argument, mc_tracer_owns(routine) };
	mc_self.muted |= start->tracers;
	error = MC_REAL(pthread_create)(thread, attributes, start_thread, start);
	if (error)
		free(start);
	mc_self.muted = muted;
	return error;
}

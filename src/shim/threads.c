/* SPDX-License-Identifier: MIT */
/* In per-call mode, the tracer has threads in the program. They must not get in its way. */
#include "shim/shim.h"

#include <sched.h>
#include <stdlib.h>

#include "base/seccomp.h"
#include "runtime/clock.h"
#include "runtime/dynamic.h"
#include "runtime/shm.h"
#include "runtime/tracer.h"

#define MAX_TRACER_THREADS 4

struct thread_start {
	void *(*routine)(void *);
	void *argument;
};

static struct {
	uint32_t image_serial, count;
	int32_t ids[MAX_TRACER_THREADS];
	pthread_t handles[MAX_TRACER_THREADS];
} tracer_threads;

/*
 * libc ends the process with its last thread, as after pthread_exit() from main. It exports the
 * count for debuggers, and the tracer's threads are left out of that.
 */
static void count_threads(int change)
{
	unsigned int *count = mc_libc_symbol("__nptl_nthreads");

	/* At 0 the process is exiting already, and no other thread may take itself for the last. */
	if (count && !mc_fetch_add(count, change))
		mc_fetch_add(count, 1);
}

static void leave_tracers_thread(const int *unused __attribute__((unused)))
{
	mc_excuse_leaks(false);
	count_threads(1);
}

static struct thread_start take_start(void *data)
{
	struct thread_start start = *(struct thread_start *)data;

	mc_mute();
	free(data);
	return start;
}

static void *start_tracers_thread(void *data)
{
	int until_it_ends __attribute__((unused, cleanup(leave_tracers_thread))) = 0;
	struct thread_start start = take_start(data);

	mc_self.is_tracers = true;
	mc_excuse_leaks(true);
	return start.routine(start.argument);
}

static void *start_programs_thread(void *data)
{
	struct thread_start start = take_start(data);

	mc_self.muted = false;
	mc_tracer_prepare_thread();
	return start.routine(start.argument);
}

static void note_tracer_thread(pthread_t thread)
{
	if (tracer_threads.image_serial != mc_image.serial)
		tracer_threads.count = 0;
	tracer_threads.image_serial = mc_image.serial;
	if (tracer_threads.count < MAX_TRACER_THREADS) {
		tracer_threads.handles[tracer_threads.count] = thread;
		tracer_threads.ids[tracer_threads.count++] = mc_id_of_thread(thread);
	}
	count_threads(-1);
}

/* With the tracer loaded, a new thread is either the tracer's own, or must be prepared for it. */
MC_HOOK(int, pthread_create,
	(pthread_t * thread, const pthread_attr_t *attributes, void *(*routine)(void *),
	 void *argument))
{
	__typeof__(hook_pthread_create) *create;
	struct thread_start *start = NULL;
	bool muted = mc_self.muted, tracers;
	int error;

	if (mc_shim_is_running() && mc_process.settings.per_call) {
		mc_mute();
		start = malloc(sizeof(*start));
		mc_self.muted = muted;
	}
	if (!start)
		return MC_REAL(pthread_create)(thread, attributes, routine, argument);

	*start = (struct thread_start){ routine, argument };
	tracers = mc_tracer_owns(routine);
	mc_self.muted |= tracers;
	create = MC_REAL(pthread_create);
	/* LeakSanitizer mustn't know of the tracer's: in a forked child it would seek them and
	 * crash. */
	if (tracers && mc_has_leak_checker() && !about_pthread_create.in_libc)
		create = mc_libc_symbol("pthread_create");
	if (tracers)
		mc_claim_tracer_descriptors();
	error = create(thread, attributes, tracers ? start_tracers_thread : start_programs_thread,
		       start);
	if (error) {
		mc_mute();
		free(start);
	} else if (tracers) {
		note_tracer_thread(*thread);
	}
	mc_self.muted = muted;
	return error;
}

/* For the same reason, the sanitizer's pthread_create() is hidden while the tracer is bound. */
void mc_bring_tracer(void)
{
	struct mc_dynamic sanitizer;
	struct mc_editor editor = { 0 };
	ElfW(Sym) * symbol;
	uintptr_t value = 0;

	mc_dynamic_read(&sanitizer, mc_link_map_at(__lsan_disable));
	symbol = mc_find_symbol(&sanitizer, "pthread_create", NULL);
	if (symbol) {
		value = symbol->st_value;
		mc_edit(&editor, sanitizer.module, &symbol->st_value, 0);
	}
	mc_tracer_load();
	if (symbol)
		mc_edit(&editor, sanitizer.module, &symbol->st_value, value);
	mc_edit_end(&editor);
}

static unsigned int tracer_thread_count(void)
{
	return tracer_threads.image_serial == mc_image.serial ? tracer_threads.count : 0;
}

/* A thread's handle is the address of its descriptor, which is on its stack. */
bool mc_is_tracer_stack(uintptr_t start, uintptr_t end)
{
	for (unsigned int i = 0; i < tracer_thread_count(); i++)
		if (tracer_threads.handles[i] - start < end - start)
			return true;
	return false;
}

bool mc_dismiss_tracer(void)
{
	unsigned int count = tracer_thread_count(), attempt = 0;

	if (mc_process_id() != mc_image.identity.pid || !mc_tracer_stop())
		return false;
	for (unsigned int i = 0; i < count; i++)
		while (!mc_syscall(SYS_tgkill, mc_image.identity.pid, tracer_threads.ids[i], 0) &&
		       attempt < MC_PATIENCE)
			mc_back_off(attempt++);
	/* Or the daemon would wait for this process to answer each command. */
	if (attempt < MC_PATIENCE)
		mc_close_tracer_descriptors();
	tracer_threads.count = 0;
	return count;
}

/* The kernel refuses some namespaces to a process with more than one thread. */
/* NOLINTBEGIN(bugprone-macro-parentheses): an argument list */
#define NEEDS_ONE_THREAD(name, parameters, arguments, applies)              \
	MC_HOOK(int, name, parameters)                                      \
	{                                                                   \
		bool running = mc_shim_is_running();                        \
		int saved_errno = errno, result = MC_REAL(name) arguments;  \
                                                                            \
		if (!running || !result || errno != EINVAL || !(applies) || \
		    !tracer_thread_count())                                 \
			return result;                                      \
		mc_dismiss_tracer();                                        \
		errno = saved_errno;                                        \
		return MC_REAL(name) arguments;                             \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

#define CLONE_ALONE (CLONE_NEWUSER | CLONE_NEWNS | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)

NEEDS_ONE_THREAD(unshare, (int flags), (flags), flags &CLONE_ALONE)
NEEDS_ONE_THREAD(setns, (int fd, int type), (fd, type), !type || type & CLONE_ALONE)

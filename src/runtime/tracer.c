/* SPDX-License-Identifier: MIT */
/* Loads LTTng-UST, keeps it alive across fork, and keeps its own calls out of the trace. */
#include "runtime/tracer.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statfs.h>

#include "runtime/dynamic.h"
#include "runtime/modules.h"
#include "runtime/shm.h"

/* A symbol from each library whose calls are the tracer's, in the order of their destructors. */
static const char *const landmarks[] = { "lttng_ust_before_fork", MC_PROBES_SYMBOL,
					 "lttng_ust_tracepoint_module_register",
					 "lttng_ust_add_fd_to_tracker" };

struct mc_range mc_tracer_library;

static struct {
	struct mc_range code[MC_ARRAY_SIZE(landmarks)];
	struct mc_range numa; /* the tracer brings libnuma, whose constructor allocates */
	void (*init_thread)(void);
	void (*before_fork)(sigset_t *);
	void (*after_fork_parent)(sigset_t *);
	void (*after_fork_child)(sigset_t *);
	sigset_t fork_signals;
	bool muted_before_fork;
	bool heap_woken;
	bool finished;	/* no probe may fire again */
	bool dismissed; /* its fork and exit handlers may not run */
	bool exiting, awaits_exit;
	bool is_programs; /* which was linked with it */
} tracer;

bool mc_tracer_owns(const void *code)
{
	const struct link_map *module = mc_link_map_at(code);

	for (size_t i = 0; i < MC_ARRAY_SIZE(landmarks) && module != mc_own_link_map(); i++)
		if (mc_symbol_in(module, landmarks[i]))
			return true;
	return false;
}

static bool is_tracers_call(uintptr_t address)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < MC_ARRAY_SIZE(tracer.code); i++)
		if (mc_range_has(&tracer.code[i], address))
			return true;
	return false;
}

void mc_tracer_prepare_thread(void)
{
	MC_KEEP_ERRNO();
	bool muted;

	if (!mc_load_acquire(&mc_probes) || mc_load(&tracer.finished))
		return;
	muted = mc_mute();
	mc_excuse_leaks(true);
	tracer.init_thread();
	mc_excuse_leaks(false);
	mc_self.tracer_ready = true;
	mc_self.muted = muted;
}

/*
 * A map event may come from inside malloc, under its lock. The tracer's first use of its TLS, and
 * the first after a dlopen(), can make the loader call malloc, which would deadlock. So touch that
 * TLS beforehand, and jump out of the loader if it asks for memory: it holds no lock there, and has
 * changed nothing that it won't do again.
 */
static MC_NOINLINE bool tls_needs_no_memory(void)
{
	uintptr_t allocating = mc_self.allocating_sp;
	bool muted = mc_mute();
	jmp_buf escape, *outer = mc_self.tls_escape;
	volatile bool done = false;

	if (!_setjmp(escape)) {
		mc_self.tls_escape = &escape;
		/* This sends an allocation down the path that looks at tls_escape. */
		mc_self.allocating_sp = (uintptr_t)escape;
		tracer.init_thread();
		done = true;
	}
	mc_self.tls_escape = outer;
	mc_self.allocating_sp = allocating;
	mc_self.muted = muted;
	return done;
}

/* tls_needs_no_memory() needs the heap's hooks awake, though no session may want their events. */
static void wake_heap_hooks(bool awake)
{
	static const unsigned int events[] = { MEMCALLER_KIND_HEAP, MC_EVENT_FREE };

	for (size_t i = 0; i < MC_ARRAY_SIZE(events); i++) {
		if (awake)
			mc_set_mode(events[i], MC_MODE_EVENTS);
		else
			mc_follow_tracepoint(events[i], mc_probes->call_enabled[events[i]]);
	}
	mc_store(&tracer.heap_woken, awake);
}

static bool is_wanted(unsigned int event)
{
	bool map_enabled = mc_load(mc_probes->call_enabled[MEMCALLER_KIND_MAP]);

	if (!mc_shm && unlikely(map_enabled != mc_load(&tracer.heap_woken)))
		wake_heap_hooks(map_enabled);
	return mc_load(mc_probes->call_enabled[event]);
}

static bool is_any_wanted(void)
{
	bool any = false;

	for (unsigned int event = 0; mc_probes && event < MC_CALL_EVENTS; event++)
		any |= mc_load(mc_probes->call_enabled[event]);
	return any && !mc_load(&tracer.finished);
}

static bool can_fire(unsigned int event, uintptr_t caller)
{
	/* The loader may be resizing the very table that finds the tracer's TLS. */
	if (unlikely(mc_range_has(&mc_loader, caller) || mc_self.tracer_retired || mc_self.shared))
		return false;
	if (event == MEMCALLER_KIND_MAP)
		return mc_self.tracer_ready && tls_needs_no_memory();
	if (unlikely(!mc_self.tracer_ready))
		mc_tracer_prepare_thread();
	return true;
}

/* A tracer that came with the program starts before us and ends after us, and can't be muted. */
static MC_COLD bool is_tracers_start_or_end(const struct mc_regs *frame)
{
	struct mc_thread_ctx *ctx = mc_thread_ctx_enter(MC_FRAME_WORDS(*frame));
	bool found = false;

	if (!ctx)
		return false;
	mc_thread_ctx_walk(ctx);
	for (unsigned int i = 0; i < ctx->walk.depth; i++)
		found |= is_tracers_call(ctx->walk.frames[i]) ||
			 mc_range_has(&tracer.numa, ctx->walk.frames[i]);
	mc_thread_ctx_leave(ctx);
	return found;
}

void mc_tracer_locate(void)
{
	for (size_t i = 0; i < MC_ARRAY_SIZE(landmarks); i++)
		tracer.code[i] = mc_module_range(mc_symbol_anywhere(landmarks[i]));
	mc_tracer_library = tracer.code[0];
	tracer.numa = mc_module_range(mc_symbol_anywhere("numa_available"));
}

enum mc_mode mc_tracer_mode(unsigned int event, const struct mc_regs *frame)
{
	bool loaded = mc_load_acquire(&mc_probes), finished = mc_load(&tracer.finished);

	if (mc_self.muted || is_tracers_call(frame->pc))
		return MC_MODE_OFF;
	if (unlikely(!loaded || finished) && mc_tracer_library.size &&
	    is_tracers_start_or_end(frame))
		return MC_MODE_OFF;
	/* The heap's hooks are awake for tls_needs_no_memory(), whatever is tracked. */
	if (!mc_tracks(event == MC_EVENT_FREE ? MEMCALLER_KIND_HEAP : event))
		return MC_MODE_OFF;
	if (finished || (loaded && !is_wanted(event)))
		return mc_shm ? MC_MODE_TOTALS : MC_MODE_OFF;
	if (likely(loaded && can_fire(event, frame->pc)))
		return MC_MODE_EVENTS;
	return mc_shm ? MC_MODE_TOTALS : MC_MODE_BACKLOG;
}

static void stop_probes(void)
{
	mc_store(&tracer.finished, true);
	for (unsigned int event = 0; !mc_shm && event < MC_CALL_EVENTS; event++)
		mc_set_mode(event, MC_MODE_OFF);
}

/* The tracer's lock, which it holds from the first of these to the others, guards the fields. */
static void before_fork(void)
{
	sigset_t signals;
	bool muted;

	if (tracer.dismissed)
		return;
	muted = mc_mute();
	tracer.before_fork(&signals);
	tracer.fork_signals = signals;
	tracer.muted_before_fork = muted;
}

static void after_fork(void (*resume)(sigset_t *))
{
	bool muted = tracer.muted_before_fork;
	sigset_t signals = tracer.fork_signals, all;
	MC_KEEP_ERRNO();

	if (tracer.dismissed)
		return;
	/* Signals stay blocked until we listen again, or a handler's calls would go uncounted. */
	sigfillset(&all);
	mc_excuse_leaks(true);
	resume(&all);
	mc_excuse_leaks(false);
	mc_self.muted = muted;
	pthread_sigmask(SIG_SETMASK, &signals, NULL);
}

static void after_fork_in_parent(void)
{
	after_fork(tracer.after_fork_parent);
}

static void after_fork_in_child(void)
{
	after_fork(tracer.after_fork_child);
}

void mc_tracer_after_fork(void)
{
	if (is_any_wanted())
		mc_describe_beginning();
}

static void follow_forks(void *library)
{
	struct link_map *wrapper = mc_link_map_at(mc_symbol_anywhere("fork"));

	/* The program's own liblttng-ust-fork does this, and the lock can't be taken twice. */
	if (wrapper && strstr(wrapper->l_name, "liblttng-ust-fork"))
		return;
	tracer.before_fork = dlsym(library, "lttng_ust_before_fork");
	tracer.after_fork_parent = dlsym(library, "lttng_ust_after_fork_parent");
	tracer.after_fork_child = dlsym(library, "lttng_ust_after_fork_child");
	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* The tracer maps a file there, and would die of SIGBUS if there were no room for its page. */
static bool has_shared_memory(void)
{
	struct statfs room;

	return statfs("/dev/shm", &room) || !room.f_blocks || room.f_bavail >= 2;
}

/* The probes are installed beside us, wherever that has been moved or linked from. */
static void *open_probes(void)
{
	static char path[PATH_MAX + sizeof(MC_PROBES_LIBRARY)];
	const struct link_map *self = mc_own_link_map();
	void *library = NULL;

	if (self && realpath(self->l_name, path)) {
		mc_copy_text(strrchr(path, '/') + 1, MC_PROBES_LIBRARY, sizeof(MC_PROBES_LIBRARY));
		library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	}
	return library ? library : dlopen(MC_PROBES_LIBRARY, RTLD_NOW | RTLD_LOCAL);
}

static const struct link_map *module_of(const struct mc_range *code)
{
	return code->size ? mc_link_map_at((void *)code->start) : NULL;
}

/*
 * MemorySanitizer would take what the tracer writes for uninitialised, and end the program.
 * ThreadSanitizer ends a child that starts a thread, if its parent had the tracer's.
 */
static bool suits_program(void)
{
	if (mc_symbol_anywhere("__msan_init"))
		return false;
	return mc_tracer_library.size ||
	       (!mc_symbol_anywhere("__tsan_init") && has_shared_memory());
}

static bool load(void)
{
	const struct mc_probes *probes;
	void *library;

	if (!suits_program())
		return false;
	tracer.is_programs = mc_tracer_library.size && !mc_shm;
	library = open_probes();
	if (!library)
		return false;
	mc_tracer_locate();
	tracer.init_thread = dlsym(library, "lttng_ust_init_thread");
	probes = dlsym(library, MC_PROBES_SYMBOL);
	if (!probes || !tracer.init_thread)
		return false;
	follow_forks(library);
	mc_tracer_lend_memory(module_of(&mc_tracer_library));
	mc_store_release(&mc_probes, probes);
	mc_tracer_prepare_thread();
	return true;
}

void mc_tracer_load(void)
{
	bool muted = mc_mute();

	mc_excuse_leaks(true);
	if (tracer.finished || !load()) {
		mc_image_warn(MC_WARNING_NO_PROBES);
		stop_probes();
	}
	mc_excuse_leaks(false);
	dlerror();
	mc_self.muted = muted;
	if (mc_shm) {
		if (mc_probes && mc_tracks(MEMCALLER_KIND_MAP))
			wake_heap_hooks(true);
		return;
	}
	/* With no totals to fall back on, an idle hook need only read its tracepoint's state. */
	for (unsigned int event = 0; mc_probes && event < MC_CALL_EVENTS; event++)
		mc_follow_tracepoint(event, mc_probes->call_enabled[event]);
	if (is_any_wanted()) {
		mc_describe_beginning();
		mc_tracer_catch_up(MC_NEWS_SO_FAR);
	} else {
		mc_backlog_drain(NULL, NULL);
		mc_image.record->warnings &= ~(1U << MC_WARNING_BACKLOG_FULL);
	}
}

static void hold_destructors(void)
{
	for (size_t i = 0; i < MC_ARRAY_SIZE(tracer.code); i++)
		mc_hold_destructors(module_of(&tracer.code[i]));
}

static bool can_tell_sessions(void)
{
	return !mc_shm && is_any_wanted() && mc_process_id() == mc_image.identity.pid &&
	       can_fire(MEMCALLER_KIND_COPY, 0);
}

void mc_tracer_warn_of_gap(void)
{
	if (!mc_process.settings.per_call)
		return;
	mc_image_warn(MC_WARNING_TRACER_FORBIDDEN);
	if (can_tell_sessions())
		mc_tracer_catch_up(MC_NEWS_SO_FAR);
}

bool mc_tracer_stop(void)
{
	bool muted;

	if (!mc_process.settings.per_call || tracer.dismissed)
		return false;
	mc_tracer_warn_of_gap();
	stop_probes();
	if (tracer.is_programs)
		return false;
	tracer.dismissed = true;
	hold_destructors();
	muted = mc_mute();
	/* The other libraries only free memory, which another thread's probe may be using. */
	mc_run_held_destructors(module_of(&mc_tracer_library));
	mc_self.muted = muted;
	return true;
}

void mc_tracer_end_image(void)
{
	if (can_tell_sessions())
		mc_tracer_catch_up(MC_NEWS_OF_END);
}

static void finish_last(int status __attribute__((unused)), void *unused __attribute__((unused)))
{
	bool may_miss_frees = mc_load(&mc_image.record->warnings) & 1U << MC_WARNING_LATE;

	/* If we came with a plugin, this runs before the destructors, and is registered again. */
	tracer.awaits_exit = false;
	if (!tracer.exiting)
		return;
	/* This is the very function with which exit() goes on to flush the streams. */
	if (mc_load(mc_probes->call_enabled[MEMCALLER_KIND_IO]))
		fcloseall();
	if (can_tell_sessions())
		mc_tracer_catch_up(may_miss_frees ? MC_NEWS_OF_END : MC_NEWS_OF_EXIT);
	stop_probes();
	if (!tracer.dismissed)
		mc_run_held_destructors(NULL);
}

void mc_tracer_await_exit(void)
{
	bool muted = mc_mute();

	if (!mc_shm && !tracer.awaits_exit)
		tracer.awaits_exit = !on_exit(finish_last, NULL);
	mc_self.muted = muted;
}

void mc_tracer_finish(void)
{
	if (!can_tell_sessions()) {
		stop_probes();
		return;
	}
	tracer.exiting = true;
	mc_tracer_await_exit();
	if (tracer.awaits_exit)
		hold_destructors();
}

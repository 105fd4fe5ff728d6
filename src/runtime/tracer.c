/* SPDX-License-Identifier: MIT */
/* Loads LTTng-UST, keeps it alive across fork, and keeps its own calls out of the trace. */
#include "runtime/tracer.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "runtime/dynamic.h"
#include "runtime/image.h"

/* A symbol from each library whose calls are the tracer's. */
static const char *const landmarks[] = { "lttng_ust_before_fork", "lttng_ust_add_fd_to_tracker",
					 "lttng_ust_tracepoint_module_register", MC_PROBES_SYMBOL };

struct mc_range mc_loader, mc_tracer_library;
const struct mc_probes *mc_probes;
bool mc_tracer_dropped;

static struct {
	struct mc_range code[MC_ARRAY_SIZE(landmarks)];
	struct mc_range numa; /* the tracer brings libnuma, whose constructor allocates */
	void (*init_thread)(void);
	void (*before_fork)(sigset_t *);
	void (*after_fork_parent)(sigset_t *);
	void (*after_fork_child)(sigset_t *);
	sigset_t fork_signals;
	bool muted_before_fork;
	bool heap_woken, finished;
} tracer;

static struct mc_range range_of_module_at(const void *address)
{
	struct dl_find_object found;

	if (!address || _dl_find_object((void *)address, &found))
		return (struct mc_range){ 0 };
	return (struct mc_range){ (uintptr_t)found.dlfo_map_start,
				  (char *)found.dlfo_map_end - (char *)found.dlfo_map_start };
}

void mc_loader_locate(void)
{
	mc_loader = range_of_module_at((void *)_r_debug.r_brk);
}

bool mc_tracer_owns(const void *code)
{
	const struct link_map *module = mc_link_map_at(code);

	for (size_t i = 0; i < MC_ARRAY_SIZE(landmarks); i++)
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
	int saved_errno = errno;
	bool muted;

	if (!mc_load_acquire(&mc_probes))
		return;
	muted = mc_mute();
	tracer.init_thread();
	mc_self.tracer_ready = true;
	mc_self.muted = muted;
	errno = saved_errno;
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
	jmp_buf escape, *outer = mc_self.tls_probe;
	volatile bool done = false;

	if (!_setjmp(escape)) {
		mc_self.tls_probe = &escape;
		/* This sends an allocation down the path that looks at tls_probe. */
		mc_self.allocating_sp = (uintptr_t)escape;
		tracer.init_thread();
		done = true;
	}
	mc_self.tls_probe = outer;
	mc_self.allocating_sp = allocating;
	return done;
}

void mc_tracer_interrupt_probe(uintptr_t caller)
{
	if (mc_range_has(&mc_loader, caller))
		_longjmp(*mc_self.tls_probe, 1);
}

/* The probe needs the heap's hooks awake, though no session may want their events. */
static void wake_heap_hooks(bool awake)
{
	static const unsigned int events[] = { MEMCALLER_KIND_HEAP, MC_EVENT_FREE };

	for (size_t i = 0; i < MC_ARRAY_SIZE(events); i++) {
		if (awake)
			mc_set_gate(events[i], MC_MODE_EVENTS);
		else
			mc_store(&mc_process.gates[events[i]], mc_probes->call_enabled[events[i]]);
	}
	mc_store(&tracer.heap_woken, awake);
}

static bool can_emit(unsigned int event, uintptr_t caller)
{
	const struct mc_probes *probes = mc_load_acquire(&mc_probes);
	bool map_enabled;

	/* The loader may be resizing the very table that finds the tracer's TLS. */
	if (!probes || mc_range_has(&mc_loader, caller) || (mc_arena && mc_load(&tracer.finished)))
		return false;
	map_enabled = mc_load(probes->call_enabled[MEMCALLER_KIND_MAP]);
	if (!mc_arena && unlikely(map_enabled != mc_load(&tracer.heap_woken)))
		wake_heap_hooks(map_enabled);

	if (event == MEMCALLER_KIND_MAP && map_enabled) {
		if (mc_self.tracer_ready && tls_needs_no_memory())
			return true;
		mc_store(&mc_tracer_dropped, true);
		return false;
	}
	if (unlikely(!mc_self.tracer_ready) && event != MEMCALLER_KIND_MAP)
		mc_tracer_prepare_thread();
	return mc_load(mc_probes->call_enabled[event]);
}

/* A tracer that came with the program starts before us and ends after us, and can't be muted. */
static MC_COLD bool is_tracers_start_or_end(const struct mc_frame *frame)
{
	struct mc_lane *lane = mc_lane_enter(MC_FRAME_WORDS(*frame));
	bool found = false;

	if (!lane)
		return false;
	mc_lane_walk(lane);
	for (unsigned int i = 0; i < lane->walk.depth; i++)
		found |= is_tracers_call(lane->walk.frames[i]) ||
			 mc_range_has(&tracer.numa, lane->walk.frames[i]);
	mc_lane_leave(lane);
	return found;
}

void mc_tracer_locate(void)
{
	for (size_t i = 0; i < MC_ARRAY_SIZE(landmarks); i++)
		tracer.code[i] = range_of_module_at(mc_symbol_anywhere(landmarks[i]));
	mc_tracer_library = tracer.code[0];
	tracer.numa = range_of_module_at(mc_symbol_anywhere("numa_available"));
}

enum mc_mode mc_tracer_mode(unsigned int event, const struct mc_frame *frame)
{
	if (mc_self.muted || is_tracers_call(frame->pc))
		return MC_MODE_OFF;
	if (unlikely(!mc_load(&mc_probes) || (mc_arena && mc_load(&tracer.finished))) &&
	    mc_tracer_library.size && is_tracers_start_or_end(frame))
		return MC_MODE_OFF;
	/* The heap's hooks are awake for the probe's sake, whatever is tracked. */
	if (!mc_tracks(event == MC_EVENT_FREE ? MEMCALLER_KIND_HEAP : event))
		return MC_MODE_OFF;
	if (can_emit(event, frame->pc))
		return MC_MODE_EVENTS;
	return mc_arena ? MC_MODE_TOTALS : MC_MODE_OFF;
}

/* The tracer's lock, which it holds from the first of these to the others, guards the fields. */
static void before_fork(void)
{
	bool muted = mc_mute();
	sigset_t signals;

	tracer.before_fork(&signals);
	tracer.fork_signals = signals;
	tracer.muted_before_fork = muted;
}

static void after_fork(void (*resume)(sigset_t *))
{
	bool muted = tracer.muted_before_fork;
	sigset_t signals = tracer.fork_signals, all;
	int saved_errno = errno;

	/* Signals stay blocked until we listen again, or a handler's calls would go uncounted. */
	sigfillset(&all);
	resume(&all);
	mc_self.muted = muted;
	pthread_sigmask(SIG_SETMASK, &signals, NULL);
	errno = saved_errno;
}

static void after_fork_in_parent(void)
{
	after_fork(tracer.after_fork_parent);
}

static void after_fork_in_child(void)
{
	after_fork(tracer.after_fork_child);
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

/* The probes are installed beside us, wherever that has been moved or linked from. */
static void *open_probes(void)
{
	static char path[PATH_MAX + sizeof(MC_PROBES_LIBRARY)];
	const struct link_map *self = mc_link_map_at(&tracer);
	void *library = NULL;

	if (self && realpath(self->l_name, path)) {
		mc_copy_text(strrchr(path, '/') + 1, MC_PROBES_LIBRARY, sizeof(MC_PROBES_LIBRARY));
		library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	}
	return library ? library : dlopen(MC_PROBES_LIBRARY, RTLD_NOW | RTLD_LOCAL);
}

void mc_tracer_load(void)
{
	const struct mc_probes *probes = NULL;
	bool muted = mc_mute();
	void *library;

	library = open_probes();
	if (library) {
		mc_tracer_locate();
		tracer.init_thread = dlsym(library, "lttng_ust_init_thread");
		probes = dlsym(library, MC_PROBES_SYMBOL);
	}
	if (probes && tracer.init_thread) {
		follow_forks(library);
		mc_store_release(&mc_probes, probes);
		mc_tracer_prepare_thread();
	} else {
		mc_image_trouble(MC_TROUBLE_NO_PROBES);
		probes = NULL;
	}
	dlerror();

	/* With no totals to fall back on, an idle hook need only read its tracepoint's state. */
	for (unsigned int event = 0; probes && !mc_arena && event < MC_CALL_EVENTS; event++)
		mc_store_release(&mc_process.gates[event], probes->call_enabled[event]);
	if (probes && mc_arena && mc_tracks(MEMCALLER_KIND_MAP))
		wake_heap_hooks(true);
	mc_self.muted = muted;
}

void mc_tracer_finish(void)
{
	if (mc_probes && !mc_arena)
		mc_tracer_describe(UINT64_MAX);
	mc_store(&tracer.finished, true);
}

/* SPDX-License-Identifier: MIT */
/* The runtime's state, which the rest of it stands on: of the process, its image and a thread. */
#ifndef MC_RUNTIME_STATE_H
#define MC_RUNTIME_STATE_H

#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>

#include "probes.h"
#include "base/shm-layout.h"

/* The first two are also the values of a tracepoint's state, so a mode can be read from one. */
enum mc_mode {
	MC_MODE_OFF,
	MC_MODE_EVENTS,
	MC_MODE_TOTALS,
	MC_MODE_SAMPLES,
	MC_MODE_UNSTARTED,
	MC_MODE_BACKLOG, /* only of one call: its event must wait */
};

#define MC_SCOPE_DEPTH 32

struct mc_range {
	uintptr_t start, size;
};

MC_INLINE bool mc_range_has(const struct mc_range *range, uintptr_t address)
{
	return address - range->start < range->size;
}

struct mc_thread_ctx;

struct mc_process_state {
	const int *modes[MC_CALL_EVENTS]; /* each to an enum mc_mode */
	/* Rises when a library is unloaded, and reads 0 in a forked child. Contexts keep a copy. */
	uint32_t *epoch;
	uint64_t always_timed_size;
	uint64_t history_size; /* blocks from this size up have a history */
	struct mc_settings settings;
	bool slow_walk;	   /* never use a remembered layout */
	bool locks_future; /* mlockall() would charge the program for our new mappings */
};

/* Appends records. It belongs to one thread at a time. */
struct mc_writer {
	uint32_t id;
	uint32_t chunk;
	uint32_t room; /* left in the chunk */
};

#define MC_FIRST_CONTEXT 1

/* One program in one process. A fork begins a new one. */
struct mc_image_state {
	uint64_t id;
	uint32_t serial; /* rises with each fork */
	struct mc_process_identity identity;
	struct mc_process_record *record; /* never NULL: mc_spare_record if there was no room */
	struct mc_thread_list {
		struct mc_thread_ctx *first; /* each thread's first context */
		struct mc_thread_ctx *cursor, *common;
		uint32_t count, next_id;
		struct mc_writer first_writer; /* the first context carries on with it */
	} threads;
	char path[PATH_MAX];
};

/* Decides which of the small calls are timed. */
struct mc_timer {
	int32_t countdown;
	uint32_t samples;
};

struct mc_thread_state {
	struct mc_thread_ctx *ctx;
	uint32_t scope_tag;
	struct mc_timer memory_timer, io_timer;
	uint32_t random;
	uint32_t blanks_ns; /* see cost_of_timing() */
	uint64_t own_ns;    /* of bookkeeping, which a call that is timed around it leaves out */
	uint64_t checkpoint_ns, checkpoint_cpu_ns; /* a recent reading of both clocks */
	uint64_t bytes_until_sample;
	/* The caller of the allocator that is running, whose own calls mustn't count again. */
	uintptr_t allocating_pc, allocating_sp;
	uintptr_t releasing; /* the block that it was given */
	uintptr_t latest_block;
	uint32_t patched_calls; /* through libc's patched entries */
	jmp_buf *tls_escape;	/* where to jump if the loader wants memory; see tracer.c */
	bool sampling;
	bool muted;	 /* the thread is ours or the tracer's, or is working for one of us */
	bool is_tracers; /* the tracer started this thread */
	bool tracer_ready;
	bool firing;	     /* it is inside one of our probes */
	bool tracer_retired; /* the tracer has cleaned up after this thread */
	bool shared;	     /* with another task, which clone() gave no TLS of its own */
	uint32_t scope_depth;
	uint16_t scopes[MC_SCOPE_DEPTH];
};

extern struct mc_process_state mc_process MC_HIDDEN;
extern struct mc_image_state mc_image MC_HIDDEN;
extern struct mc_process_record mc_spare_record MC_HIDDEN;

/* NULL in a program that has no memcaller command around it. */
extern struct mc_shm *mc_shm MC_HIDDEN;

/* NULL until the tracer is loaded. */
extern const struct mc_probes *mc_probes MC_HIDDEN;

/* The dynamic loader's code. */
extern struct mc_range mc_loader MC_HIDDEN;

/* Any other model would call malloc to make a thread's copy. */
extern __thread struct mc_thread_state mc_self MC_HIDDEN __attribute__((tls_model("initial-exec")));

MC_INLINE enum mc_mode mc_mode_of(unsigned int event)
{
	return mc_load(mc_load(&mc_process.modes[event]));
}

void mc_set_mode(unsigned int event, enum mc_mode mode);

/* The word is a tracepoint's state. */
void mc_follow_tracepoint(unsigned int event, const int *word);

static inline bool mc_tracks(enum memcaller_kind kind)
{
	return mc_process.settings.kinds & 1U << kind;
}

/* Returns the thread's earlier state, to be assigned back. */
static inline bool mc_mute(void)
{
	bool muted = mc_self.muted;

	mc_self.muted = true;
	return muted;
}

void mc_image_warn(enum mc_runtime_warning warning);

/* With no system call. */
static inline int32_t mc_id_of_thread(pthread_t thread)
{
	clockid_t clock = 0;

	/* The kernel's ABI spells a thread's clock as its complemented id, above three flags. */
	return pthread_getcpuclockid(thread, &clock) ? 0 : ~(clock >> 3);
}

/* A child of vfork gets the id of the thread whose state it borrows. */
static inline int32_t mc_thread_id(void)
{
	return mc_id_of_thread(pthread_self());
}

#endif /* MC_RUNTIME_STATE_H */

/* SPDX-License-Identifier: MIT */
/* What a hook reads before it knows whether there is anything to do. */
#ifndef MC_RUNTIME_STATE_H
#define MC_RUNTIME_STATE_H

#include <setjmp.h>
#include <stdbool.h>

#include "probes.h"
#include "base/shm-layout.h"

/* The first two are also the values of a tracepoint's state, so a gate can point at one. */
enum mc_mode {
	MC_MODE_OFF,
	MC_MODE_EVENTS,
	MC_MODE_TOTALS,
	MC_MODE_SAMPLES,
	MC_MODE_UNSTARTED,
	MC_MODE_BACKLOG, /* of a call, never a gate: its event must wait */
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
	const int *gates[MC_CALL_EVENTS]; /* each to an enum mc_mode */
	/* Rises when a library is unloaded, and reads 0 in a forked child. Contexts keep a copy. */
	uint32_t *epoch;
	uint64_t always_timed_size;
	uint64_t history_size; /* blocks from this size up have a history */
	struct mc_settings settings;
	bool slow_walk;	   /* never use a remembered layout */
	bool locks_future; /* mlockall() would charge the program for our new mappings */
};

/* Decides which of the small calls are timed. */
struct mc_timer {
	int32_t countdown;
	uint32_t probes;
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
	jmp_buf *tls_probe;	/* where to jump if the loader wants memory; see tracer.c */
	bool sampling;
	bool muted; /* the thread is ours or the tracer's, or is working for one of us */
	bool tracer_ready;
	bool firing;	     /* it is inside one of our probes */
	bool tracer_retired; /* the tracer has cleaned up after this thread */
	bool shared;	     /* with another task, which clone() gave no TLS of its own */
	uint32_t scope_depth;
	uint16_t scopes[MC_SCOPE_DEPTH];
};

extern struct mc_process_state mc_process MC_HIDDEN;

/* Any other model would call malloc to make a thread's copy. */
extern __thread struct mc_thread_state mc_self MC_HIDDEN __attribute__((tls_model("initial-exec")));

MC_INLINE enum mc_mode mc_gate(unsigned int event)
{
	return mc_load(mc_load(&mc_process.gates[event]));
}

void mc_set_gate(unsigned int event, enum mc_mode mode);

/* The word is a tracepoint's state. */
void mc_point_gate(unsigned int event, const int *word);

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

/* Never 0. */
uint32_t mc_random(void);

#endif /* MC_RUNTIME_STATE_H */

/* SPDX-License-Identifier: MIT */
/* Records one call: quickly where a count is all it needs, else between a begin and an end. */
#ifndef MC_RUNTIME_CALL_H
#define MC_RUNTIME_CALL_H

#include "runtime/sampling.h"
#include "runtime/state.h"
#include "unwind/walk.h"

enum mc_route {
	MC_ROUTE_SKIP,
	MC_ROUTE_COUNT,
	MC_ROUTE_MEASURE,
};

MC_INLINE bool mc_can_go_untimed(enum mc_mode mode, uint64_t size)
{
	return likely(mode == MC_MODE_TOTALS && size < mc_process.always_timed_size &&
		      mc_self.memory_timer.countdown > 1);
}

/* For a copy, a fill or an allocation. */
MC_INLINE enum mc_route mc_route(enum mc_mode mode, uint64_t size)
{
	if (mc_can_go_untimed(mode, size)) {
		mc_self.memory_timer.countdown--;
		return MC_ROUTE_COUNT;
	}
	if (mode == MC_MODE_OFF || (mode == MC_MODE_SAMPLES && likely(mc_sample_passes_over(size))))
		return MC_ROUTE_SKIP;
	return MC_ROUTE_MEASURE;
}

void mc_count(enum mc_op op, size_t size, uintptr_t pc, uintptr_t sp, uintptr_t fp);

enum mc_timing {
	MC_UNTIMED,
	MC_TIMED,
	MC_TIMED_SAMPLE, /* timed on behalf of the untimed calls */
};

struct mc_call {
	/* The hook may set these between the begin and the end. */
	uint64_t size;
	uintptr_t address;
	uintptr_t source;
	uint8_t flags; /* MEMCALLER_CALL_* */
	bool maps;     /* it made size bytes at address usable */

	enum mc_mode mode; /* MC_MODE_OFF if the call isn't recorded after all */
	enum mc_op op;
	enum mc_timing timing;
	struct mc_regs frame;
	uint64_t started_ns, started_cpu_ns, started_own_ns;
	long minor_faults, major_faults; /* the thread's at the start, or -1 */
};

/* The size is what was asked for. None of these changes errno. */
void mc_call_begin(struct mc_call *call, enum mc_op op, uint64_t size, uintptr_t pc, uintptr_t sp,
		   uintptr_t fp);
void mc_call_begin_untimed(struct mc_call *call, enum mc_op op, uint64_t size, uintptr_t pc,
			   uintptr_t sp, uintptr_t fp);
void mc_call_end(struct mc_call *call);

/* Spots calls that do earlier work over again, which their sizes and counts can't show. */

/* After a realloc has been counted, which made "block" of a smaller one that "old_row" owned. */
void mc_repeats_note_growth(enum mc_op op, uintptr_t old, uint32_t old_row, uintptr_t block,
			    struct mc_regs frame);

/* Flags an mmap that takes the place of an unmapped range of its size. */
void mc_repeats_note_mapping(struct mc_call *call);

#endif /* MC_RUNTIME_CALL_H */

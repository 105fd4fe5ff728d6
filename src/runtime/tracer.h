/* SPDX-License-Identifier: MIT */
/* Per-call recording: LTTng-UST inside the program. */
#ifndef MC_RUNTIME_TRACER_H
#define MC_RUNTIME_TRACER_H

#include "runtime/call.h"
#include "runtime/lane.h"

struct mc_range {
	uintptr_t start, size;
};

MC_INLINE bool mc_range_has(const struct mc_range *range, uintptr_t address)
{
	return address - range->start < range->size;
}

/* The dynamic loader's code. */
extern struct mc_range mc_loader MC_HIDDEN;

void mc_loader_locate(void);

/* liblttng-ust's code, which calls memcpy for each event. Empty until it is located. */
extern struct mc_range mc_tracer_library MC_HIDDEN;

/* NULL until the tracer is loaded. */
extern const struct mc_probes *mc_probes MC_HIDDEN;

/* A map call came where it couldn't be an event. With an arena, it is in the totals instead. */
extern bool mc_tracer_dropped MC_HIDDEN;

/* Notes where the tracer's libraries are, if they are loaded. */
void mc_tracer_locate(void);

/* From a constructor: it calls dlopen(). */
void mc_tracer_load(void);

/* From a destructor, which runs before the tracer's own. */
void mc_tracer_finish(void);

/* Slow, but right even before we have loaded it, in a program that links it itself. */
bool mc_tracer_owns(const void *code);

/* Each allocator hook calls this while mc_self.tls_probe is set. It may not return. */
void mc_tracer_interrupt_probe(uintptr_t caller);

/* The tracer's TLS is allocated on first use, which mustn't be inside malloc. */
void mc_tracer_prepare_thread(void);

/* How to record this call: as an event, in the totals if it can't be one, or not at all. */
enum mc_mode mc_tracer_mode(unsigned int event, const struct mc_frame *frame);

/* With no lane, the event has no backtrace. */
void mc_tracer_emit(struct mc_lane *lane, const struct mc_call *call, uint64_t duration_ns);

void mc_tracer_emit_free(uintptr_t block, uint8_t flags, uintptr_t pc, uintptr_t sp, uintptr_t fp);

/* Tells sessions about the process and its modules, where no collector does. */
void mc_tracer_describe(uint64_t now_ns);

#endif /* MC_RUNTIME_TRACER_H */

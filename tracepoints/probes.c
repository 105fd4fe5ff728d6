/* SPDX-License-Identifier: MIT */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include <memcaller/tracepoints.h>

#include "probes.h"

#define DEFINE_PROBE(event, payload_type)                        \
	static void emit_##event(payload_type payload)           \
	{                                                        \
		lttng_ust_tracepoint(memcaller, event, payload); \
	}

DEFINE_PROBE(copy, struct memcaller_call *)
DEFINE_PROBE(fill, struct memcaller_call *)
DEFINE_PROBE(heap, struct memcaller_call *)
DEFINE_PROBE(map, struct memcaller_call *)
DEFINE_PROBE(io, struct memcaller_call *)
DEFINE_PROBE(free, struct memcaller_call *)
DEFINE_PROBE(recording, const struct memcaller_recording *)
DEFINE_PROBE(process, const struct memcaller_process *)
DEFINE_PROBE(process_end, const struct memcaller_process_end *)
DEFINE_PROBE(module, const struct memcaller_module *)
DEFINE_PROBE(totals, const struct memcaller_totals *)
DEFINE_PROBE(block, const struct memcaller_block *)
DEFINE_PROBE(notice, const struct memcaller_notice *)

/*
 * Other threads may be inside a probe while the process exits, and would crash if its destructors
 * took the probes away. One more reference to each keeps them. The library is never unloaded.
 */
__attribute__((constructor)) static void stay_registered(void)
{
	lttng_ust__tracepoints__init();
	lttng_ust__tracepoints__ptrs_init();
	lttng_ust__events_init__memcaller();
}

#define STATE(event) (&lttng_ust_tracepoint_memcaller___##event.state)

const struct mc_probes memcaller_probes = {
	.call_enabled = { STATE(copy), STATE(fill), STATE(heap), STATE(map), STATE(io),
			  STATE(free) },
	.totals_enabled = STATE(totals),
	.call = { emit_copy, emit_fill, emit_heap, emit_map, emit_io, emit_free },
	.recording = emit_recording,
	.process = emit_process,
	.process_end = emit_process_end,
	.module = emit_module,
	.totals = emit_totals,
	.block = emit_block,
	.notice = emit_notice,
};

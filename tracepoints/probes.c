/* SPDX-License-Identifier: MIT */
/*
 * A filter such as 'size > 4096' on memcaller:* is meant for the calls, but LTTng applies it to
 * every event that the rule matches, and drops those that lack its fields. A reader would get calls
 * with no modules to name them, and blocks with no frees. So these events visit a tracepoint's
 * probes one by one, and each session gets what its calls need.
 */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include <memcaller/tracepoints.h>

#include "probes.h"

#define TRACEPOINT(event) (&lttng_ust_tracepoint_memcaller___##event)

/* Inside a read-side critical section. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument */
#define for_each_probe(probe, tracepoint)                                \
	for (const struct lttng_ust_tracepoint_probe *probe =            \
		     lttng_ust_tp_rcu_dereference((tracepoint)->probes); \
	     probe && probe->func; probe++)
/* NOLINTEND(bugprone-macro-parentheses) */

static struct lttng_ust_tracepoint *const calls[MC_CALL_EVENTS] = {
	TRACEPOINT(copy), TRACEPOINT(fill), TRACEPOINT(heap),
	TRACEPOINT(map),  TRACEPOINT(io),   TRACEPOINT(free),
};

/* Returns false, and takes no lock, if nobody wants the event. */
static bool enter(const struct lttng_ust_tracepoint *tracepoint)
{
	if (!CMM_LOAD_SHARED(tracepoint->state) || !LTTNG_UST_TP_RCU_LINK_TEST())
		return false;
	lttng_ust_tp_rcu_read_lock();
	return true;
}

static void leave(void)
{
	lttng_ust_tp_rcu_read_unlock();
}

/* NULL for a trigger, which belongs to no session. */
static const struct lttng_ust_session *session_of(const struct lttng_ust_tracepoint_probe *probe)
{
	const struct lttng_ust_event_common *event = probe->data;
	const struct lttng_ust_event_recorder *recorder = event->child;

	return event->type == LTTNG_UST_EVENT_TYPE_RECORDER ? recorder->chan->parent->session
							    : NULL;
}

static bool has_filter(const struct lttng_ust_tracepoint_probe *probe)
{
	const struct lttng_ust_event_common *event = probe->data;

	return CMM_LOAD_SHARED(event->eval_filter) && session_of(probe);
}

/* Whether the probe's session records this other event; if "filtered", through a filter. */
static bool also_records(const struct lttng_ust_tracepoint_probe *probe,
			 const struct lttng_ust_tracepoint *tracepoint, bool filtered)
{
	for_each_probe(other, tracepoint)
		if ((!filtered || has_filter(other)) && session_of(other) &&
		    session_of(other) == session_of(probe))
			return true;
	return false;
}

/* Every event of ours takes one pointer. */
static void fire(const struct lttng_ust_tracepoint_probe *probe, void *event, const void *payload)
{
	((void (*)(void *, const void *))probe->func)(event, payload);
}

static void fire_past_filter(const struct lttng_ust_tracepoint_probe *probe, const void *payload)
{
	struct lttng_ust_event_common event = *(struct lttng_ust_event_common *)probe->data;

	event.eval_filter = 0;
	fire(probe, session_of(probe) ? &event : probe->data, payload);
}

static void describe(const struct lttng_ust_tracepoint *tracepoint, const void *payload)
{
	if (!enter(tracepoint))
		return;
	for_each_probe(probe, tracepoint)
		fire_past_filter(probe, payload);
	leave();
}

#define DEFINE_CALL(event)                                    \
	static bool emit_##event(struct memcaller_call *call) \
	{                                                     \
		lttng_ust_tracepoint(memcaller, event, call); \
		return false;                                 \
	}

#define DEFINE_EVENT(event, payload_type)                        \
	static void emit_##event(payload_type payload)           \
	{                                                        \
		lttng_ust_tracepoint(memcaller, event, payload); \
	}

#define DEFINE_DESCRIPTION(event, payload_type)        \
	static void emit_##event(payload_type payload) \
	{                                              \
		describe(TRACEPOINT(event), payload);  \
	}

DEFINE_CALL(copy)
DEFINE_CALL(fill)
DEFINE_CALL(map)
DEFINE_CALL(io)
DEFINE_EVENT(totals, const struct memcaller_totals *)
DEFINE_EVENT(string, const struct memcaller_string *)
DEFINE_EVENT(batch, const struct memcaller_batch *)
DEFINE_EVENT(block, const struct memcaller_block *)
DEFINE_DESCRIPTION(recording, const struct memcaller_recording *)
DEFINE_DESCRIPTION(process_begin, const uint64_t *)
DEFINE_DESCRIPTION(process_exit, const uint64_t *)
DEFINE_DESCRIPTION(process_end, const struct memcaller_process_end *)
DEFINE_DESCRIPTION(module, const struct memcaller_module *)
DEFINE_DESCRIPTION(notice, const struct memcaller_notice *)

/* A probe that writes the event clears call->unwind, which tells that its filter passed. */
static bool emit_heap(struct memcaller_call *call)
{
	void (*unwind)(struct memcaller_call *) = call->unwind;
	bool selected = false, written = false;

	if (!enter(TRACEPOINT(heap)))
		return false;
	for_each_probe(probe, TRACEPOINT(heap)) {
		call->unwind = unwind;
		fire(probe, probe->data, call);
		written |= !call->unwind;
		selected |= !call->unwind && also_records(probe, TRACEPOINT(free), true);
	}
	leave();
	call->unwind = written ? NULL : unwind;
	return selected;
}

/* Under a filter, a session gets the frees of the blocks that it recorded, and no others. */
static void release(const struct memcaller_call *call, bool selected)
{
	if (!enter(TRACEPOINT(free)))
		return;
	for_each_probe(probe, TRACEPOINT(free)) {
		if (!has_filter(probe) || !also_records(probe, TRACEPOINT(heap), false))
			fire(probe, probe->data, call);
		else if (selected)
			fire_past_filter(probe, call);
	}
	leave();
}

static bool emit_free(struct memcaller_call *call)
{
	release(call, false);
	return false;
}

static void emit_selected_free(struct memcaller_call *call)
{
	release(call, true);
}

static void tell_of_filters(uint64_t image)
{
	for_each_probe(probe, TRACEPOINT(filtered)) {
		bool filtered = false;

		for (unsigned int kind = 0; kind < MC_EVENT_FREE; kind++)
			filtered |= also_records(probe, calls[kind], true);
		if (filtered)
			fire_past_filter(probe, &image);
	}
}

/* With no memcaller command, it is the session that chooses the kinds. */
static void emit_process(const struct memcaller_process *process)
{
	if (!enter(TRACEPOINT(process)))
		return;
	for_each_probe(probe, TRACEPOINT(process)) {
		struct memcaller_process own = *process;

		for (unsigned int kind = 0; kind < MC_EVENT_FREE && !own.recording; kind++)
			if (!also_records(probe, calls[kind], false))
				own.kinds &= ~(1U << kind);
		fire_past_filter(probe, &own);
	}
	tell_of_filters(process->image);
	leave();
}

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

#define STATE(event) (&TRACEPOINT(event)->state)

const struct mc_probes memcaller_probes = {
	.call_enabled = { STATE(copy), STATE(fill), STATE(heap), STATE(map), STATE(io),
			  STATE(free) },
	.totals_enabled = STATE(totals),
	.call = { emit_copy, emit_fill, emit_heap, emit_map, emit_io, emit_free },
	.selected_free = emit_selected_free,
	.totals = emit_totals,
	.string = emit_string,
	.batch = emit_batch,
	.block = emit_block,
	.recording = emit_recording,
	.process_begin = emit_process_begin,
	.process = emit_process,
	.process_exit = emit_process_exit,
	.process_end = emit_process_end,
	.module = emit_module,
	.notice = emit_notice,
};

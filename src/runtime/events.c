/* SPDX-License-Identifier: MIT */
/* Fires the per-call events. */
#include <errno.h>

#include "runtime/backlog.h"
#include "runtime/clock.h"
#include "runtime/describe.h"
#include "runtime/heap.h"
#include "runtime/image.h"
#include "runtime/scope.h"
#include "runtime/tracer.h"

struct event {
	struct memcaller_call payload;
	struct mc_lane *lane;
};

struct kept_stack {
	struct memcaller_stack stack;
	uintptr_t frames[];
};

/* What a thread had before it entered the tracer. */
struct firing {
	int cancel_state;
	bool firing;
};

static struct memcaller_stack walk_and_remember(struct mc_lane *lane)
{
	const struct mc_walk *walk = &lane->walk;
	struct kept_stack *kept = NULL;
	struct memcaller_stack stack;

	mc_lane_walk(lane);
	stack = (struct memcaller_stack){ walk->frames, walk->generation, walk->depth, walk->end };
	if (walk->provable)
		kept = mc_pool_take(&lane->layouts.pool,
				    sizeof(*kept) + walk->depth * sizeof(*kept->frames));
	if (kept) {
		for (unsigned int i = 0; i < walk->depth; i++)
			kept->frames[i] = walk->frames[i];
		kept->stack = stack;
		kept->stack.frames = kept->frames;
		mc_lane_remember(lane, MC_TAG_STACK, kept);
	}
	return stack;
}

static void unwind(struct memcaller_call *payload)
{
	struct mc_lane *lane = ((struct event *)payload)->lane;
	uintptr_t pc = lane->frame.pc, sp = lane->frame.sp;
	struct mc_layout *layout = mc_layout_recall(&lane->layouts, pc, sp, MC_TAG_STACK);

	if (!layout)
		layout = mc_layout_find(&lane->layouts, pc, sp, MC_TAG_STACK);
	payload->stack =
		layout ? ((struct kept_stack *)layout->value)->stack : walk_and_remember(lane);
}

static void leave_stack(struct memcaller_call *payload __attribute__((unused)))
{
}

/* A tracepoint that waits for room, or wakes the consumer, is a cancellation point. */
MC_INLINE struct firing begin_firing(void)
{
	struct firing before = { .firing = mc_self.firing };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before.cancel_state);
	mc_self.firing = true;
	return before;
}

MC_INLINE void end_firing(struct firing before)
{
	mc_self.firing = before.firing;
	pthread_setcancelstate(before.cancel_state, NULL);
}

/* For a free, "selected" says that a filter selected its block. */
MC_INLINE void fire(struct mc_lane *lane, unsigned int event, struct memcaller_call *payload,
		    bool selected, uint64_t now_ns)
{
	if (selected)
		mc_probes->selected_free(payload);
	else if (mc_probes->call[event](payload) && lane && payload->address &&
		 !(payload->flags & MEMCALLER_CALL_FAILED))
		mc_heap_track(lane, payload->address, payload->flags & MEMCALLER_CALL_POOL,
			      (struct mc_block){ .row = MC_ROW_SELECTED });
	if (lane && lane->record) {
		mc_counters_changing(&lane->record->sequence);
		lane->record->events++;
		mc_counters_changed(&lane->record->sequence);
	}
	if (!mc_arena && event != MC_EVENT_FREE && !payload->unwind)
		mc_describe_after(payload, now_ns);
}

static void fire_late(struct mc_waiting_event *waiting, void *lane)
{
	struct memcaller_call *payload = &waiting->payload;
	struct mc_region *region = mc_blocks_near(payload->address);
	bool selected = waiting->selected;

	/* Its block may have been waiting too. */
	if (waiting->event == MC_EVENT_FREE && region && lane)
		selected |= mc_blocks_remove(lane, region, payload->address,
					     payload->flags & MEMCALLER_CALL_POOL)
				    .row;
	payload->unwind = leave_stack;
	fire(lane, waiting->event, payload, selected, 0);
}

MC_INLINE void send_event(struct mc_lane *lane, enum mc_mode mode, unsigned int event,
			  struct memcaller_call *payload, bool selected, uint64_t now_ns)
{
	struct firing before;

	payload->image = mc_image.id;
	payload->tid = lane ? lane->tid : mc_thread_id();
	if (unlikely(mode == MC_MODE_BACKLOG)) {
		if (payload->unwind)
			payload->unwind(payload);
		mc_backlog_add(event, payload, selected);
		return;
	}
	before = begin_firing();
	if (unlikely(mc_load(&mc_backlog_bytes)))
		mc_backlog_drain(fire_late, lane);
	fire(lane, event, payload, selected, now_ns);
	end_firing(before);
}

/* An initialiser would clear the event first, with a string instruction that takes 15 ns. */
void mc_tracer_emit(struct mc_lane *lane, const struct mc_call *call, uint64_t duration_ns)
{
	struct event event;

	event.lane = lane;
	event.payload.size = call->size;
	event.payload.duration_ns = duration_ns;
	event.payload.address = call->address;
	event.payload.source = call->source;
	event.payload.caller = call->frame.pc;
	event.payload.op = mc_op_name(call->op);
	event.payload.scope = mc_scope_name(mc_self.scope_tag);
	event.payload.flags = call->flags;
	event.payload.stack = (struct memcaller_stack){ .end = MEMCALLER_STACK_NO_RULE };
	event.payload.unwind = lane ? unwind : leave_stack;
	event.payload.filtering = 0;
	send_event(lane, call->mode, mc_op_kind(call->op), &event.payload, false,
		   call->started_ns ?: mc_now());
}

void mc_tracer_emit_free(enum mc_mode mode, uintptr_t block, uint8_t flags, bool selected,
			 const struct mc_frame *frame)
{
	struct memcaller_call payload = { .address = block, .caller = frame->pc, .flags = flags };
	struct mc_lane *lane = mc_lane_enter(MC_FRAME_WORDS(*frame));
	int saved_errno = errno;

	send_event(lane, mode, MC_EVENT_FREE, &payload, selected, 0);
	if (lane)
		mc_lane_leave(lane);
	errno = saved_errno;
}

MC_NOINLINE void mc_tracer_catch_up(enum mc_news news)
{
	struct firing before = begin_firing();
	int saved_errno = errno;

	if (mc_load(&mc_backlog_bytes)) {
		struct mc_lane *lane = mc_lane_enter(MC_FRAME_WORDS(MC_CALLER_FRAME()));

		mc_backlog_drain(fire_late, lane);
		if (lane)
			mc_lane_leave(lane);
	}
	if (news == MC_NEWS_SO_FAR)
		mc_describe_all();
	else if (news != MC_NEWS_OF_CALLS)
		mc_describe_end(news == MC_NEWS_OF_EXIT);
	errno = saved_errno;
	end_firing(before);
}

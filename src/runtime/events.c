/* SPDX-License-Identifier: MIT */
/* Fires the per-call events. */

#include "runtime/clock.h"
#include "runtime/heap.h"
#include "runtime/tracer.h"

struct event {
	struct memcaller_call payload;
	struct mc_thread_ctx *ctx;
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

static struct memcaller_stack walk_and_remember(struct mc_thread_ctx *ctx)
{
	const struct mc_walk *walk = &ctx->walk;
	struct kept_stack *kept = NULL;
	struct memcaller_stack stack;

	mc_thread_ctx_walk(ctx);
	stack = (struct memcaller_stack){ walk->frames, walk->generation, walk->depth, walk->end };
	if (walk->provable)
		kept = mc_pool_take(&ctx->layouts.pool,
				    sizeof(*kept) + walk->depth * sizeof(*kept->frames));
	if (kept) {
		for (unsigned int i = 0; i < walk->depth; i++)
			kept->frames[i] = walk->frames[i];
		kept->stack = stack;
		kept->stack.frames = kept->frames;
		mc_thread_ctx_remember(ctx, MC_TAG_STACK, kept);
	}
	return stack;
}

static void unwind(struct memcaller_call *payload)
{
	struct mc_thread_ctx *ctx = ((struct event *)payload)->ctx;
	uintptr_t pc = ctx->frame.pc, sp = ctx->frame.sp;
	struct mc_layout *layout = mc_layout_recall(&ctx->layouts, pc, sp, MC_TAG_STACK);

	if (!layout)
		layout = mc_layout_find(&ctx->layouts, pc, sp, MC_TAG_STACK);
	payload->stack =
		layout ? ((struct kept_stack *)layout->value)->stack : walk_and_remember(ctx);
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
MC_INLINE void fire(struct mc_thread_ctx *ctx, unsigned int event, struct memcaller_call *payload,
		    bool selected, uint64_t now_ns)
{
	if (selected)
		mc_probes->selected_free(payload);
	else if (mc_probes->call[event](payload) && ctx && payload->address &&
		 !(payload->flags & MEMCALLER_CALL_FAILED))
		mc_heap_track(ctx, payload->address, payload->flags & MEMCALLER_CALL_POOL,
			      (struct mc_heap_block){ .row = MC_ROW_SELECTED });
	if (ctx && ctx->record) {
		mc_counters_changing(&ctx->record->sequence);
		ctx->record->events++;
		mc_counters_changed(&ctx->record->sequence);
	}
	if (!mc_shm && event != MC_EVENT_FREE && !payload->unwind)
		mc_describe_after(payload, now_ns);
}

static void fire_late(struct mc_waiting_event *waiting, void *ctx)
{
	struct memcaller_call *payload = &waiting->payload;
	struct mc_block_table *region = mc_blocks_near(payload->address);
	bool selected = waiting->selected;

	/* Its block may have been waiting too. */
	if (waiting->event == MC_EVENT_FREE && region && ctx)
		selected |= mc_blocks_remove(ctx, region, payload->address,
					     payload->flags & MEMCALLER_CALL_POOL)
				    .row;
	payload->unwind = leave_stack;
	fire(ctx, waiting->event, payload, selected, 0);
}

MC_INLINE void send_event(struct mc_thread_ctx *ctx, enum mc_mode mode, unsigned int event,
			  struct memcaller_call *payload, bool selected, uint64_t now_ns)
{
	struct firing before;

	payload->image = mc_image.id;
	payload->tid = ctx ? ctx->tid : mc_thread_id();
	if (unlikely(mode == MC_MODE_BACKLOG)) {
		if (payload->unwind)
			payload->unwind(payload);
		mc_backlog_add(event, payload, selected);
		return;
	}
	before = begin_firing();
	if (unlikely(mc_load(&mc_backlog_bytes)))
		mc_backlog_drain(fire_late, ctx);
	fire(ctx, event, payload, selected, now_ns);
	end_firing(before);
}

/* An initialiser would clear the event first, with a string instruction that takes 15 ns. */
void mc_tracer_emit(struct mc_thread_ctx *ctx, const struct mc_call *call, uint64_t duration_ns)
{
	struct event event;

	event.ctx = ctx;
	event.payload.size = call->size;
	event.payload.duration_ns = duration_ns;
	event.payload.address = call->address;
	event.payload.source = call->source;
	event.payload.caller = call->frame.pc;
	event.payload.op = mc_op_name(call->op);
	event.payload.scope = mc_scope_name(mc_self.scope_tag);
	event.payload.flags = call->flags;
	event.payload.stack = (struct memcaller_stack){ .end = MEMCALLER_STACK_NO_RULE };
	event.payload.unwind = ctx ? unwind : leave_stack;
	event.payload.filtering = 0;
	send_event(ctx, call->mode, mc_op_kind(call->op), &event.payload, false,
		   call->started_ns ?: mc_now());
}

void mc_tracer_emit_free(enum mc_mode mode, uintptr_t block, uint8_t flags, bool selected,
			 const struct mc_regs *frame)
{
	struct memcaller_call payload = { .address = block, .caller = frame->pc, .flags = flags };
	struct mc_thread_ctx *ctx = mc_thread_ctx_enter(MC_FRAME_WORDS(*frame));
	MC_KEEP_ERRNO();

	send_event(ctx, mode, MC_EVENT_FREE, &payload, selected, 0);
	if (ctx)
		mc_thread_ctx_leave(ctx);
}

MC_NOINLINE void mc_tracer_catch_up(enum mc_news news)
{
	struct firing before = begin_firing();
	int saved_errno = errno;

	if (mc_load(&mc_backlog_bytes)) {
		struct mc_thread_ctx *ctx = mc_thread_ctx_enter(MC_FRAME_WORDS(MC_CALLER_FRAME()));

		mc_backlog_drain(fire_late, ctx);
		if (ctx)
			mc_thread_ctx_leave(ctx);
	}
	if (news == MC_NEWS_SO_FAR)
		mc_describe_all();
	else if (news != MC_NEWS_OF_CALLS)
		mc_describe_end(news == MC_NEWS_OF_EXIT);
	errno = saved_errno;
	end_firing(before);
}

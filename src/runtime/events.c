/* SPDX-License-Identifier: MIT */
/* Fires the per-call events. */
#include <errno.h>
#include <sys/utsname.h>

#include "runtime/image.h"
#include "runtime/modules.h"
#include "runtime/scope.h"
#include "runtime/tracer.h"

/* About a second. A session that starts late, rotates or wraps gets its names within that. */
#define REPEAT_SHIFT 30

struct event {
	struct memcaller_call payload;
	struct mc_lane *lane;
};

struct kept_stack {
	struct memcaller_stack stack;
	uintptr_t frames[];
};

static struct {
	uint32_t period, image_serial, modules_version;
} described;

static const struct memcaller_notice dropped_notice = {
	.id = "map-dropped",
	.message =
		"Some map calls were made inside malloc when the tracer itself needed memory, and "
		"have no event. memcaller record counts those too.",
	.lossy = true,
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

static void describe_process(void)
{
	static struct utsname machine;

	if (!machine.machine[0])
		uname(&machine);
	mc_probes->process(&(struct memcaller_process){
		.image = mc_image.id,
		.start_ns = mc_image.identity.start_ns,
		.pid = mc_image.identity.pid,
		.parent_pid = mc_image.identity.parent_pid,
		.kinds = mc_process.settings.kinds,
		.host = machine.nodename,
		.machine = machine.machine,
		.path = mc_image.path,
	});
}

static void describe_module(struct mc_module *module)
{
	struct memcaller_module payload = mc_module_payload(&module->identity, module->path);

	payload.image = mc_image.id;
	mc_store(&module->announced_in, mc_image.serial);
	mc_probes->module(&payload);
}

void mc_tracer_describe(uint64_t now_ns)
{
	uint32_t period = now_ns >> REPEAT_SHIFT, version = mc_load_acquire(&mc_modules_version);
	bool all = (now_ns && period != mc_load(&described.period)) ||
		   mc_image.serial != mc_load(&described.image_serial);
	int cancel_state;

	if (likely(!all && version == mc_load(&described.modules_version)))
		return;
	mc_store(&described.modules_version, version);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (all) {
		mc_store(&described.period, period);
		mc_store(&described.image_serial, mc_image.serial);
		describe_process();
		if (mc_load(&mc_tracer_dropped))
			mc_probes->notice(&dropped_notice);
	}
	for (struct mc_module *module = mc_modules_first(); module; module = module->next)
		if (mc_load(&module->link_map)
			    ? all || mc_load(&module->announced_in) != mc_image.serial
			    : !mc_load(&module->announced_in))
			describe_module(module);
	pthread_setcancelstate(cancel_state, NULL);
}

static void fire(struct mc_lane *lane, unsigned int event, struct memcaller_call *payload)
{
	int cancel_state;

	payload->image = mc_image.id;
	payload->tid = lane ? lane->tid : mc_thread_id();

	/* A tracepoint that waits for room, or wakes the consumer, is a cancellation point. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	mc_probes->call[event](payload);
	if (lane && lane->record) {
		mc_counters_changing(&lane->record->sequence);
		lane->record->events++;
		mc_counters_changed(&lane->record->sequence);
	}
	pthread_setcancelstate(cancel_state, NULL);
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
	event.payload.unwind = lane ? unwind : NULL;
	event.payload.filtering = 0;
	fire(lane, mc_op_kind(call->op), &event.payload);
	if (!mc_arena)
		mc_tracer_describe(call->started_ns);
}

void mc_tracer_emit_free(uintptr_t block, uint8_t flags, uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	struct memcaller_call payload = { .address = block, .caller = pc, .flags = flags };
	struct mc_lane *lane = mc_lane_enter(pc, sp, fp);
	int saved_errno = errno;

	fire(lane, MC_EVENT_FREE, &payload);
	if (lane)
		mc_lane_leave(lane);
	errno = saved_errno;
}

/* SPDX-License-Identifier: MIT */
#include "runtime/call.h"

#include <errno.h>
#include <sys/resource.h>

#include "base/seccomp.h"
#include "runtime/clock.h"
#include "runtime/heap.h"
#include "runtime/rows.h"
#include "runtime/tracer.h"

/* In the long run one small call in this many is timed. The first ones are timed more often. */
#define STACKS_PER_WIDER_GAP 64
#define CALLS_PER_SAMPLE 256
/* A sample that took longer was interrupted or faulted, and the excess speaks for no other call. */
#define TYPICAL_NS 1000
#define TYPICAL_IO_NS 50000
/* Transfers from this size up are always timed, and checked for page faults. */
#define LARGE_IO 4096
/* The CPU clock is dear, so it is read this rarely, and only to check a call this long. */
#define CHECKPOINT_NS 250000
/* The mean time of a blank follows about this many of the latest. */
#define BLANKS 8
#define TIMED_CALLS_PER_BLANK 16

struct duration {
	uint64_t elapsed_ns;
	uint64_t working_ns; /* less any long time off the CPU */
};

void mc_count(enum mc_op op, size_t size, uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	struct mc_thread_ctx *ctx = mc_thread_ctx_enter(pc, sp, fp);

	if (unlikely(!ctx || !mc_row_count(ctx, op, size)))
		mc_shm_overflow(op, 1, size);
	if (likely(ctx))
		mc_thread_ctx_leave(ctx);
}

/* A random gap keeps out of step with loops. Many stacks widen it: each sample takes a full row. */
static enum mc_timing time_a_sample(struct mc_timer *timer)
{
	uint32_t stacks = mc_self.ctx ? mc_self.ctx->rows.count : 0;

	if (timer->samples < 2 * CALLS_PER_SAMPLE + stacks / STACKS_PER_WIDER_GAP)
		timer->samples++;
	timer->countdown = 1 + mc_random() % timer->samples;
	return MC_TIMED_SAMPLE;
}

static enum mc_timing choose_timing(const struct mc_call *call)
{
	enum memcaller_kind kind = mc_op_kind(call->op);

	if (call->mode != MC_MODE_TOTALS || kind == MEMCALLER_KIND_MAP)
		return MC_TIMED;
	if (kind != MEMCALLER_KIND_IO)
		return call->size < mc_process.always_timed_size
			       ? time_a_sample(&mc_self.memory_timer)
			       : MC_TIMED;
	if (call->size >= LARGE_IO)
		return MC_TIMED;
	return --mc_self.io_timer.countdown > 0 ? MC_UNTIMED : time_a_sample(&mc_self.io_timer);
}

static enum mc_mode choose_mode(const struct mc_call *call)
{
	enum memcaller_kind kind = mc_op_kind(call->op);
	enum mc_mode mode = mc_mode_of(kind);

	if (mode == MC_MODE_EVENTS)
		return mc_tracer_mode(kind, &call->frame);
	if (mode == MC_MODE_SAMPLES && !mc_sample_taken(call->size))
		return MC_MODE_OFF;
	return mode;
}

/* perf_event hides the faults that the kernel takes, unless one has privilege. This counts them. */
static void read_faults(long *minor, long *major)
{
	struct rusage usage;

	if (mc_may_call(SYS_getrusage, RUSAGE_THREAD) && !getrusage(RUSAGE_THREAD, &usage)) {
		*minor = usage.ru_minflt;
		*major = usage.ru_majflt;
	}
}

void mc_call_begin_untimed(struct mc_call *call, enum mc_op op, uint64_t size, uintptr_t pc,
			   uintptr_t sp, uintptr_t fp)
{
	call->size = size;
	call->address = call->source = 0;
	call->flags = 0;
	call->maps = false;
	call->op = op;
	call->frame = (struct mc_regs){ .pc = pc, .sp = sp, .fp = fp };
	call->minor_faults = -1;
	call->started_ns = 0;
	call->timing = MC_UNTIMED;
	call->mode = choose_mode(call);
}

static MC_NOINLINE void start_clock(struct mc_call *call, bool io)
{
	call->started_ns = mc_now();
	if (!io && call->started_ns - mc_self.checkpoint_ns > CHECKPOINT_NS) {
		mc_self.checkpoint_cpu_ns = mc_cpu_time();
		mc_self.checkpoint_ns = call->started_ns = mc_now();
	}
	call->started_own_ns = mc_self.own_ns;
	call->started_cpu_ns = io ? mc_cpu_time() : mc_self.checkpoint_cpu_ns;
}

void mc_call_begin(struct mc_call *call, enum mc_op op, uint64_t size, uintptr_t pc, uintptr_t sp,
		   uintptr_t fp)
{
	bool io = mc_op_kind(op) == MEMCALLER_KIND_IO;

	mc_call_begin_untimed(call, op, size, pc, sp, fp);
	if (call->mode == MC_MODE_OFF)
		return;
	call->timing = choose_timing(call);
	if (call->timing == MC_UNTIMED)
		return;

	if (io && size >= LARGE_IO && mc_tracks(MEMCALLER_KIND_FAULT))
		read_faults(&call->minor_faults, &call->major_faults);
	start_clock(call, io);
}

static uint64_t less(uint64_t time, uint64_t part)
{
	return time > part ? time - part : 0;
}

static MC_NOINLINE uint64_t wall_time(const struct mc_call *call)
{
	return mc_now() - call->started_ns;
}

static void do_nothing(void)
{
}

/*
 * Timing costs ten times as much as a small call, and that cost varies with the machine's load. So
 * a sample is followed by a blank, which times an empty function in the same way.
 */
static uint64_t cost_of_timing(enum mc_timing timing)
{
	static void (*volatile const nothing)(void) = do_nothing;
	uint32_t sum = mc_self.blanks_ns;
	struct mc_call blank;
	uint64_t time;

	if (sum && timing != MC_TIMED_SAMPLE && mc_random() % TIMED_CALLS_PER_BLANK)
		return sum / BLANKS;
	start_clock(&blank, false);
	nothing();
	time = wall_time(&blank);
	if (!sum)
		sum = BLANKS * (time < TYPICAL_NS ? time : TYPICAL_NS);
	else if (time < 2 * sum / BLANKS)
		sum += time - sum / BLANKS;
	else
		sum += sum / BLANKS;
	mc_self.blanks_ns = sum;
	return sum / BLANKS;
}

static struct duration stop_clock(const struct mc_call *call)
{
	uint64_t elapsed, working, own = mc_self.own_ns - call->started_own_ns;

	if (mc_op_kind(call->op) == MEMCALLER_KIND_IO) {
		elapsed = working = mc_cpu_time_since(call->started_cpu_ns);
	} else {
		elapsed = working = wall_time(call);
		if (elapsed > CHECKPOINT_NS)
			working = mc_cpu_time_since(call->started_cpu_ns);
		own += cost_of_timing(call->timing);
	}
	return (struct duration){ less(elapsed, own),
				  less(working < elapsed ? working : elapsed, own) };
}

static void add_time(struct mc_row_details *counts, const struct mc_call *call,
		     struct duration duration, uint64_t calls)
{
	uint64_t typical = mc_op_kind(call->op) == MEMCALLER_KIND_IO ? TYPICAL_IO_NS : TYPICAL_NS;

	typical += call->size / 4;
	if (typical > duration.working_ns)
		typical = duration.working_ns;
	if (call->timing == MC_TIMED_SAMPLE) {
		counts->sampled_calls++;
		counts->sampled_ns += typical;
	} else if (call->timing == MC_TIMED) {
		counts->timed_calls += calls;
		counts->timed_ns += typical * calls;
	}
	counts->timed_ns += duration.working_ns - typical;
	if (duration.elapsed_ns > counts->max_ns)
		counts->max_ns = duration.elapsed_ns;
}

static void add_to_row(struct mc_thread_ctx *ctx, struct mc_row_counters *row,
		       const struct mc_call *call, struct duration duration)
{
	struct mc_weight weight = { .calls = 1, .bytes = call->size };
	bool failed = call->flags & MEMCALLER_CALL_FAILED;

	if (call->mode == MC_MODE_SAMPLES)
		mc_sample_weigh(call->size, &weight);
	if (!row) {
		mc_shm_overflow(call->op, weight.calls, failed ? 0 : weight.bytes);
		return;
	}

	mc_counters_changing(&row->live.sequence);
	row->calls += weight.calls;
	if (failed) {
		row->details.failed += weight.calls;
	} else {
		row->bytes += weight.bytes;
		row->details.repeats += !!(call->flags & MEMCALLER_CALL_REPEAT);
		row->details.sizes[memcaller_size_bucket(call->size)] += weight.calls;
		if (call->mode == MC_MODE_SAMPLES)
			row->details.bytes_variance += weight.variance;
	}
	add_time(&row->details, call, duration, weight.calls);
	mc_counters_changed(&row->live.sequence);

	if (mc_op_kind(call->op) == MEMCALLER_KIND_HEAP && call->address)
		mc_heap_track(ctx, call->address, call->flags & MEMCALLER_CALL_POOL,
			      (struct mc_heap_block){ call->size, mc_ref_of(row) });
}

/* Returns whether the call belongs in the history. */
static bool describe(const struct mc_call *call, struct mc_history_entry *entry)
{
	long minor = call->minor_faults, major = call->major_faults;

	if (call->flags & MEMCALLER_CALL_FAILED)
		return false;
	*entry = (struct mc_history_entry){ .address = call->address, .size = call->size };
	if (call->minor_faults >= 0) {
		read_faults(&minor, &major);
		entry->type = MC_HISTORY_IO_FAULTS;
		entry->minor_faults = minor - call->minor_faults;
		entry->major_faults = major - call->major_faults;
		return entry->minor_faults || entry->major_faults;
	}
	entry->type = call->maps ? MC_HISTORY_MAPPED : MC_HISTORY_ALLOCATED;
	return call->maps || (mc_op_kind(call->op) == MEMCALLER_KIND_HEAP && call->address &&
			      call->size >= mc_process.history_size);
}

void mc_call_end(struct mc_call *call)
{
	struct mc_history_entry history;
	struct duration duration = { 0 };
	struct mc_own_time own = { 0 };
	struct mc_row_counters *row = NULL;
	struct mc_thread_ctx *ctx;
	int saved_errno;
	bool historic, is_event = call->mode == MC_MODE_EVENTS || call->mode == MC_MODE_BACKLOG;

	if (call->mode == MC_MODE_OFF)
		return;
	if (call->timing != MC_UNTIMED)
		duration = stop_clock(call);
	/* Allocators map memory, and they may be timed. */
	if (mc_op_kind(call->op) == MEMCALLER_KIND_MAP) {
		own = mc_own_time_begin();
		mc_repeats_note_mapping(call);
	}
	saved_errno = errno;
	historic = mc_history_wanted() && describe(call, &history);

	ctx = mc_thread_ctx_enter(MC_FRAME_WORDS(call->frame));
	if (ctx && (!is_event || historic))
		row = mc_row_find(ctx, call->op);
	if (is_event)
		mc_tracer_emit(ctx, call, duration.elapsed_ns);
	else
		add_to_row(ctx, row, call, duration);
	if (historic) {
		history.time_ns = call->started_ns ? call->started_ns : mc_now();
		history.row = row ? mc_ref_of(row) : 0;
		mc_history_add(&history);
	}
	if (ctx)
		mc_thread_ctx_leave(ctx);
	if (own.started_ns)
		mc_own_time_end(own);
	errno = saved_errno;
}

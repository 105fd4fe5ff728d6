/* SPDX-License-Identifier: MIT */
#include "runtime/lane.h"

#include <errno.h>
#include <sys/prctl.h>

#include "base/seccomp.h"
#include "runtime/image.h"
#include "runtime/modules.h"

/* Threads get lanes of their own until there are this many; then they look for one to take over. */
#define OWN_LANES 64
#define LANES_TO_TRY 8
#define MAX_NESTING 16
#define INTERRUPTIONS_PER_CHECK 64
/* A thread's layouts are forgotten, and learned again, when they grow past this. */
#define LAYOUT_BYTES ((size_t)(sizeof(long) < 8 ? 16 : 256) << 20)

static struct mc_lane *threads; /* each thread's first lane */
static struct mc_lane *cursor, *common;
static uint32_t thread_count, next_id;
static struct mc_writer first_writer;

void mc_lanes_reset(const struct mc_writer *writer)
{
	threads = cursor = common = NULL;
	thread_count = 0;
	next_id = MC_FIRST_LANE;
	first_writer = *writer;
}

void mc_lane_read_name(struct mc_lane *lane)
{
	if (lane->record && lane->record->tid)
		mc_syscall(SYS_prctl, PR_GET_NAME, lane->record->name);
}

static void announce(struct mc_lane *lane)
{
	struct mc_lane_record *record;

	record = mc_record_begin(&lane->writer, MC_RECORD_LANE, sizeof(*record));
	if (!record)
		return;
	record->tid = lane->tid;
	lane->record = record;
	mc_lane_read_name(lane);
	mc_record_publish(&lane->writer, &record->header, sizeof(*record));
}

static struct mc_unwind_tables *find_tables(void *lane, uintptr_t address)
{
	struct mc_module *module = mc_module_at(lane, address);

	return module ? &module->tables : NULL;
}

static struct mc_lane *create_lane(void)
{
	unsigned int depth = mc_process.settings.depth;
	size_t slots = MC_ROUND_UP(sizeof(struct mc_lane), MC_LINE);
	size_t frames = slots + MC_WALK_SLOTS(depth) * sizeof(struct mc_slot);
	size_t walker = MC_ROUND_UP(frames + depth * sizeof(uintptr_t), MC_LINE);
	char *memory = mc_map_private(walker + mc_walker_size());
	struct mc_lane *lane = (struct mc_lane *)memory;

	if (!lane)
		return NULL;
	lane->walk.slots = (struct mc_slot *)(memory + slots);
	lane->walk.frames = (uintptr_t *)(memory + frames);
	lane->walk.max_depth = depth;
	lane->walker = mc_walker_init(memory + walker, find_tables, lane);
	mc_layout_clear(&lane->layouts);
	lane->epoch = mc_load_acquire(mc_process.epoch);
	lane->image_serial = mc_image.serial;
	lane->tid = mc_thread_id();
	lane->thread = lane->writer.id = mc_fetch_add(&next_id, 1);
	if (lane->writer.id == MC_FIRST_LANE)
		lane->writer = first_writer;
	if (mc_arena)
		announce(lane);
	return lane;
}

static void recover(struct mc_lane *lane)
{
	mc_fetch_add(&mc_image.record->abandoned_hooks, 1);
	if (lane->held_lock) {
		mc_image_trouble(MC_TROUBLE_BLOCK_MISSED);
		mc_replace(lane->held_lock, lane->thread, 0);
		lane->held_lock = NULL;
	}
	lane->epoch = 0;
	mc_lane_leave(lane);
}

/*
 * Hooks run until a thread's very last instruction, after any destructor of ours. So ask the
 * kernel whether it has gone.
 */
static bool take_over(struct mc_lane *lane, int32_t tid)
{
	int32_t former = mc_load_acquire(&lane->tid);

	if (!mc_syscall(SYS_tgkill, mc_image.identity.pid, former, 0) || errno != ESRCH ||
	    !mc_replace(&lane->tid, former, tid))
		return false;
	for (; lane; lane = lane->nested) {
		if (mc_load_acquire(&lane->frame.sp))
			recover(lane);
		mc_store(&lane->tid, tid);
		if (lane->record)
			lane->record->tid = 0;
	}
	return true;
}

static struct mc_lane *find_abandoned_lane(void)
{
	struct mc_lane *lane = mc_load_acquire(&cursor);
	int32_t tid = mc_thread_id();

	if (mc_load(&thread_count) <= OWN_LANES)
		return NULL;
	for (int i = 0; i < LANES_TO_TRY; i++, lane = lane->next) {
		if (!lane)
			lane = mc_load_acquire(&threads);
		/* Stay on it: it is the likeliest to be free, and warm, for the next thread. */
		if (take_over(lane, tid)) {
			mc_store_release(&cursor, lane);
			return lane;
		}
	}
	mc_store_release(&cursor, lane);
	return NULL;
}

static struct mc_lane *first_lane(void)
{
	struct mc_lane *lane = mc_self.lane;

	if (lane && lane->image_serial == mc_image.serial)
		return lane;
	lane = find_abandoned_lane();
	if (!lane) {
		lane = create_lane();
		if (!lane)
			return NULL;
		do
			lane->next = mc_load(&threads);
		while (!mc_replace(&threads, lane->next, lane));
		mc_fetch_add(&thread_count, 1);
	}
	return mc_self.lane = lane;
}

/* A signal handler that left by longjmp leaves the interrupted hook's lane entered for good. */
static void recover_abandoned(struct mc_lane *lane, struct mc_lane *entered)
{
	for (; lane != entered; lane = lane->nested) {
		/* Its pc is 0 if the signal came as the lane was being entered or left. */
		const struct mc_frame *frame = &lane->frame;
		bool same_place = !frame->pc || frame->pc == entered->frame.pc;

		if ((same_place && frame->sp == entered->frame.sp) ||
		    mc_walk_find(entered->walker, &entered->frame, frame->pc, frame->sp) ==
			    MC_ANCESTOR_GONE)
			recover(lane);
	}
}

static void catch_up(struct mc_lane *lane)
{
	uint32_t epoch = mc_load_acquire(mc_process.epoch);

	if (lane->epoch != epoch) {
		mc_layout_clear(&lane->layouts);
		mc_walker_forget(lane->walker);
		lane->epoch = epoch;
	}
}

static struct mc_lane *enter_free_lane(uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	struct mc_lane *first = first_lane(), *lane = first;
	unsigned int nesting = 0;

	for (; lane && lane->frame.sp; lane = lane->nested) {
		if (++nesting == MAX_NESTING)
			return NULL;
		if (!lane->nested && (lane->nested = create_lane()))
			lane->nested->thread = first->thread;
	}
	if (!lane)
		return NULL;

	mc_lane_mark_entered(lane, pc, sp, fp);
	catch_up(lane);
	if (nesting > 1 || (nesting && lane->interruptions++ % INTERRUPTIONS_PER_CHECK == 0))
		recover_abandoned(first, lane);
	return lane;
}

/* Tasks that share one thread's TLS can own no lane, so each call claims one for itself. */
static struct mc_lane *enter_common_lane(uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	struct mc_lane *lane = mc_load_acquire(&common);

	while (lane && !mc_replace(&lane->frame.sp, 0, sp))
		lane = lane->next;
	if (!lane) {
		lane = create_lane();
		if (!lane)
			return NULL;
		lane->frame.sp = sp;
		do
			lane->next = mc_load(&common);
		while (!mc_replace(&common, lane->next, lane));
	}
	mc_lane_mark_entered(lane, pc, sp, fp);
	catch_up(lane);
	return lane;
}

void mc_lane_share_thread(void)
{
	mc_self.shared = true;
	mc_self.lane = NULL;
}

struct mc_lane *mc_lane_enter_slowly(uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	int saved_errno = errno;
	struct mc_lane *lane = NULL;

	mc_image_notice_fork();
	if (mc_load_acquire(mc_process.epoch))
		lane = mc_self.shared ? enter_common_lane(pc, sp, fp) : enter_free_lane(pc, sp, fp);
	errno = saved_errno;
	return lane;
}

void mc_lane_walk(struct mc_lane *lane)
{
	if (lane->layouts.pool.total > LAYOUT_BYTES)
		mc_layout_clear(&lane->layouts);
	mc_walk_self(lane->walker, &lane->frame, &lane->walk);
}

void mc_lane_remember(struct mc_lane *lane, uint32_t tag, void *value)
{
	if (lane->walk.provable && !mc_process.slow_walk)
		mc_layout_add(&lane->layouts, &lane->frame, tag, &lane->walk, value);
}

/* SPDX-License-Identifier: MIT */
/*
 * A lane is everything that one thread counts with: its rows, layouts and walker. Nothing in it
 * needs a lock or an atomic operation, because only the hook that entered it may touch it.
 *
 * A signal handler that interrupts a hook finds the lane entered, and takes the thread's next one.
 * A lane outlives its thread, since its rows still own blocks; a later thread may take it over.
 */
#ifndef MC_RUNTIME_LANE_H
#define MC_RUNTIME_LANE_H

#include "runtime/arena.h"
#include "unwind/layout.h"

#define MC_FIRST_LANE 1
#define MC_BLOCK_TABLE_SIZES 16
#define MC_KNOWN_NESTINGS 16
#define MC_RECENT_RELEASES_BITS 6

/* Where a lane counts what it frees of another lane's row. */
struct mc_recent_releases {
	uint32_t row;
	struct mc_live_counts *live;
};

struct mc_lane {
	struct mc_frame frame; /* of the hook's caller; sp is 0 unless the lane is entered */
	uint32_t epoch;
	uint32_t thread; /* the id of the thread's first lane */
	struct mc_writer writer;
	intptr_t unflushed_bytes; /* this lane's part of the heap's size, not yet shared */
	uint32_t *held_lock;

	struct mc_lane *next, *nested;
	uint32_t image_serial;
	int32_t tid;
	uint32_t interruptions;
	uint32_t small_frees; /* in regions with no shadow */
	bool allocates;
	struct mc_lane_record *record;
	struct mc_pool pool;
	struct mc_index rows, releases;
	void *spare_tables[MC_BLOCK_TABLE_SIZES];
	uintptr_t known_nestings[MC_KNOWN_NESTINGS];
	struct mc_recent_releases recent_releases[1 << MC_RECENT_RELEASES_BITS];
	struct {
		uintptr_t block;
		uint32_t row, steps;
	} growing; /* the block that realloc enlarged last */
	struct mc_walker *walker;
	struct mc_walk walk;
	char *path_buffer;

	struct mc_layout_cache layouts;
};

/* Forgets every lane. The first new one carries on with this writer. */
void mc_lanes_reset(const struct mc_writer *writer);

MC_INLINE void mc_lane_mark_entered(struct mc_lane *lane, uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	lane->frame.sp = sp;
	mc_signal_barrier();
	lane->frame.pc = pc;
	lane->frame.fp = fp;
	mc_signal_barrier();
}

struct mc_lane *mc_lane_enter_slowly(uintptr_t pc, uintptr_t sp, uintptr_t fp);

MC_INLINE bool mc_lane_try_enter(struct mc_lane *lane, uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	if (unlikely(!lane || lane->frame.sp || lane->epoch != mc_load(mc_process.epoch)))
		return false;
	mc_lane_mark_entered(lane, pc, sp, fp);
	return true;
}

/* Returns NULL if there is no memory for a lane. */
MC_INLINE struct mc_lane *mc_lane_enter(uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	struct mc_lane *lane = mc_self.lane;

	return mc_lane_try_enter(lane, pc, sp, fp) ? lane : mc_lane_enter_slowly(pc, sp, fp);
}

MC_INLINE void mc_lane_leave(struct mc_lane *lane)
{
	mc_signal_barrier();
	lane->frame.pc = 0;
	/* Pairs with a later thread that takes the lane over. */
	mc_store_release(&lane->frame.sp, 0);
}

/* Another task is about to run with this thread's TLS. */
void mc_lane_share_thread(void);

/* Walks from the entered frame into lane->walk. */
void mc_lane_walk(struct mc_lane *lane);

/* Remembers lane->walk, if it can be proved. */
void mc_lane_remember(struct mc_lane *lane, uint32_t tag, void *value);

/* Threads are usually named soon after they start. */
void mc_lane_read_name(struct mc_lane *lane);

#endif /* MC_RUNTIME_LANE_H */

/* SPDX-License-Identifier: MIT */
#include "runtime/heap.h"

#include "runtime/clock.h"
#include "runtime/image.h"
#include "runtime/rows.h"
#include "runtime/sampling.h"
#include "runtime/tracer.h"

#define FLUSH_BYTES 32768
/* With several threads a new peak must be this much higher, or they would fight over it. */
#define PEAK_STEP_SHIFT 10
/* Where a stack can't be walked: no allocator's own frames are larger. */
#define NESTING_BYTES 4096

static struct {
	_Alignas(MC_LINE) intptr_t size;
	intptr_t to_beat;
	uint32_t epoch;
	uint32_t lanes; /* that have raised the peak or shared a size */
} heap;

void mc_heap_reset(void)
{
	heap.size = heap.to_beat = 0;
	heap.epoch = heap.lanes = 0;
}

static void join(struct mc_lane *lane)
{
	if (unlikely(!lane->allocates)) {
		lane->allocates = true;
		mc_fetch_add(&heap.lanes, 1);
	}
}

static void raise_peak(struct mc_lane *lane, intptr_t size)
{
	uint32_t epoch;

	join(lane);
	if (__libc_single_threaded) {
		epoch = ++heap.epoch;
	} else {
		epoch = mc_fetch_add(&heap.epoch, 1) + 1;
		if (mc_load(&heap.lanes) > 1)
			size += size >> PEAK_STEP_SHIFT;
	}
	mc_store(&heap.to_beat, size);

	/* Another thread may store an older epoch over ours; then it sees ours and stores again. */
	do
		mc_store(&mc_image.record->peak_epoch, epoch);
	while (unlikely(epoch != mc_load(&heap.epoch)) && (epoch = mc_load(&heap.epoch)));
}

static void flush(struct mc_lane *lane)
{
	join(lane);
	mc_fetch_add(&heap.size, lane->unflushed_bytes);
	lane->unflushed_bytes = 0;
}

MC_INLINE void change_live(struct mc_lane *lane, struct mc_live_counts *live, int64_t bytes,
			   int64_t blocks)
{
	uint32_t epoch = mc_load(&heap.epoch);

	mc_counters_changing(&live->sequence);
	if (live->epoch != epoch) {
		live->peak_bytes = live->live_bytes;
		live->epoch = epoch;
	}
	live->live_bytes += bytes;
	live->live_blocks += blocks;
	mc_counters_changed(&live->sequence);

	lane->unflushed_bytes += bytes;
	if (unlikely((uintptr_t)(lane->unflushed_bytes + FLUSH_BYTES) > 2 * FLUSH_BYTES))
		flush(lane);
}

MC_INLINE void check_peak(struct mc_lane *lane)
{
	intptr_t size = mc_load(&heap.size) + lane->unflushed_bytes;

	if (size > mc_load(&heap.to_beat))
		raise_peak(lane, size);
}

static void change_block(struct mc_lane *lane, struct mc_block block, int sign)
{
	struct mc_weight weight = { .blocks = 1, .bytes = block.size };
	struct mc_live_counts *live;

	if (mc_process.settings.sample_bytes)
		mc_sample_weigh(block.size, &weight);
	if (mc_writer_owns(&lane->writer, block.row))
		live = &((struct mc_row *)mc_record_at(block.row))->live;
	else
		live = mc_releases_of(lane, block.row);
	if (live)
		change_live(lane, live, sign * (int64_t)weight.bytes,
			    sign * (int64_t)weight.blocks);
}

MC_INLINE bool add_block(struct mc_lane *lane, uintptr_t address, bool pool, struct mc_block block)
{
	struct mc_block stale;

	if (unlikely(!mc_blocks_add(lane, address, pool, block, &stale))) {
		mc_image_trouble(MC_TROUBLE_BLOCK_MISSED);
		return false;
	}
	if (unlikely(stale.row))
		change_block(lane, stale, -1);
	return true;
}

void mc_heap_track(struct mc_lane *lane, uintptr_t address, bool pool, struct mc_block block)
{
	if (add_block(lane, address, pool, block)) {
		change_block(lane, block, 1);
		check_peak(lane);
	}
}

void mc_heap_count(enum mc_op op, uintptr_t block, size_t size, uintptr_t pc, uintptr_t sp,
		   uintptr_t fp)
{
	struct mc_lane *lane = mc_lane_enter(pc, sp, fp);
	struct mc_row *row = NULL;

	if (likely(lane)) {
		mc_blocks_prefetch(block);
		row = mc_row_recall(lane, pc, sp, op);
		if (unlikely(!row))
			row = mc_row_find(lane, op);
	}
	if (likely(row)) {
		mc_row_add(row, size);
		if (add_block(lane, block, false, (struct mc_block){ size, mc_ref_of(row) })) {
			change_live(lane, &row->live, size, 1);
			check_peak(lane);
		}
	} else {
		mc_arena_overflow(op, 1, size);
	}
	if (likely(lane))
		mc_lane_leave(lane);
}

static MC_COLD void retire_slowly(struct mc_lane *lane, uintptr_t address, struct mc_block block)
{
	struct mc_weight weight = { .blocks = 1 };

	change_block(lane, block, -1);
	if (address == mc_self.latest_block && mc_writer_owns(&lane->writer, block.row)) {
		struct mc_row *row = mc_record_at(block.row);

		if (mc_process.settings.sample_bytes)
			mc_sample_weigh(block.size, &weight);
		mc_counters_changing(&row->live.sequence);
		row->counts.temporary += weight.blocks;
		mc_counters_changed(&row->live.sequence);
	}
	if (block.size >= mc_process.history_size)
		mc_history_add(&(struct mc_history_entry){ .type = MC_HISTORY_FREED,
							   .time_ns = mc_now(),
							   .address = address,
							   .size = block.size });
}

struct mc_block mc_heap_release(struct mc_region *region, uintptr_t address, bool pool,
				uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	struct mc_lane *lane = mc_self.lane;
	struct mc_block block = { 0 };

	if (unlikely(!mc_lane_try_enter(lane, pc, sp, fp))) {
		lane = mc_lane_enter_slowly(pc, sp, fp);
		if (!lane)
			return block;
		/* If that was the first sign of a fork, the region was the parent's. */
		region = mc_blocks_near(address);
	}
	if (likely(region))
		block = mc_blocks_remove(lane, region, address, pool);

	if (unlikely(!block.row)) {
		/* Inherited, or from before we started. */
	} else if (unlikely(mc_process.settings.sample_bytes ||
			    block.size >= mc_process.history_size)) {
		retire_slowly(lane, address, block);
	} else if (mc_writer_owns(&lane->writer, block.row)) {
		struct mc_row *row = mc_record_at(block.row);

		mc_counters_changing(&row->live.sequence);
		row->counts.temporary += address == mc_self.latest_block;
		mc_counters_changed(&row->live.sequence);
		change_live(lane, &row->live, -(int64_t)block.size, -1);
	} else {
		change_block(lane, block, -1);
	}
	mc_lane_leave(lane);
	return block;
}

static MC_COLD bool is_nested_by_walking(uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	struct mc_lane *lane = mc_lane_enter(pc, sp, fp);
	enum mc_ancestry ancestry = MC_ANCESTOR_UNKNOWN;

	if (sp == mc_self.allocating_sp && pc == mc_self.allocating_pc)
		ancestry = MC_ANCESTOR_GONE;
	else if (lane)
		ancestry = mc_walk_find(lane->walker, &lane->frame, mc_self.allocating_pc,
					mc_self.allocating_sp);
	if (lane)
		mc_lane_leave(lane);
	if (ancestry == MC_ANCESTOR_UNKNOWN)
		return mc_self.allocating_sp - sp - 1 < NESTING_BYTES;
	return ancestry == MC_ANCESTOR_CALLED;
}

bool mc_heap_is_nested(uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	/* An allocator's own call comes from the same place, at the same distance, each time. */
	uintptr_t nesting = pc + (mc_self.allocating_sp - sp) * (uintptr_t)MC_GOLDEN_RATIO;
	unsigned int slot = mc_mix(0, nesting) % MC_KNOWN_NESTINGS;

	if (unlikely(mc_self.tls_probe))
		mc_tracer_interrupt_probe(pc);
	if (mc_self.lane && mc_self.lane->known_nestings[slot] == nesting)
		return true;
	if (!is_nested_by_walking(pc, sp, fp))
		return false;
	if (mc_self.lane)
		mc_self.lane->known_nestings[slot] = nesting;
	return true;
}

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

MC_INLINE void change_counts(struct mc_lane *lane, struct mc_live_counts *live, int64_t bytes,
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
}

MC_INLINE bool must_flush(const struct mc_lane *lane)
{
	return (uintptr_t)(lane->unflushed_bytes + FLUSH_BYTES) > 2 * FLUSH_BYTES;
}

MC_INLINE intptr_t heap_size(const struct mc_lane *lane)
{
	return mc_load(&heap.size) + lane->unflushed_bytes;
}

MC_INLINE void check_peak(struct mc_lane *lane)
{
	intptr_t size = heap_size(lane);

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
		change_counts(lane, live, sign * (int64_t)weight.bytes,
			      sign * (int64_t)weight.blocks);
	if (must_flush(lane))
		flush(lane);
}

MC_INLINE bool add_block(struct mc_lane *lane, uintptr_t address, bool pool, struct mc_block block)
{
	struct mc_stale_blocks stale;
	bool kept = mc_blocks_add(lane, address, pool, block, &stale);

	if (unlikely(stale.in_shadow.row))
		change_block(lane, stale.in_shadow, -1);
	if (unlikely(stale.in_table.row))
		change_block(lane, stale.in_table, -1);
	if (unlikely(!kept))
		mc_image_trouble(MC_TROUBLE_BLOCK_MISSED);
	return kept;
}

void mc_heap_track(struct mc_lane *lane, uintptr_t address, bool pool, struct mc_block block)
{
	if (add_block(lane, address, pool, block)) {
		change_block(lane, block, 1);
		check_peak(lane);
	}
}

/*
 * Each step of counting goes on to the next by a tail call, and the last leaves the lane. So the
 * usual case calls nothing and saves few registers.
 */
static MC_NOINLINE void share_growth(struct mc_lane *lane)
{
	if (must_flush(lane))
		flush(lane);
	check_peak(lane);
	mc_lane_leave(lane);
}

MC_INLINE void grow(struct mc_lane *lane, struct mc_row *row, size_t size)
{
	change_counts(lane, &row->live, size, 1);
	if (unlikely(lane->unflushed_bytes > FLUSH_BYTES ||
		     heap_size(lane) > mc_load(&heap.to_beat)))
		share_growth(lane);
	else
		mc_lane_leave(lane);
}

static MC_NOINLINE void keep_in_table(struct mc_lane *lane, struct mc_row *row, uintptr_t address,
				      size_t size)
{
	if (add_block(lane, address, false, (struct mc_block){ size, mc_ref_of(row) }))
		grow(lane, row, size);
	else
		mc_lane_leave(lane);
}

MC_INLINE void count_in_row(struct mc_lane *lane, struct mc_row *row, uintptr_t address,
			    size_t size)
{
	uint32_t *word = mc_shadow_word(mc_region_of(address), address);
	struct mc_block block = { size, mc_ref_of(row) };

	mc_row_add(row, size);
	if (likely(word && mc_shadow_fits(address, block) && !mc_load(word))) {
		mc_store(word, mc_shadow_encode(address, block));
		grow(lane, row, size);
	} else {
		keep_in_table(lane, row, address, size);
	}
}

static MC_NOINLINE void count_by_searching(enum mc_op op, uintptr_t block, size_t size,
					   struct mc_lane *lane)
{
	struct mc_row *row = lane ? mc_row_find(lane, op) : NULL;

	if (likely(row)) {
		count_in_row(lane, row, block, size);
		return;
	}
	mc_arena_overflow(op, 1, size);
	if (lane)
		mc_lane_leave(lane);
}

static MC_COLD void count_in_any_lane(enum mc_op op, uintptr_t block, size_t size, uintptr_t pc,
				      uintptr_t sp, uintptr_t fp)
{
	count_by_searching(op, block, size, mc_lane_enter_slowly(pc, sp, fp));
}

void mc_heap_count(enum mc_op op, uintptr_t block, size_t size, uintptr_t pc, uintptr_t sp,
		   uintptr_t fp)
{
	struct mc_lane *lane = mc_self.lane;
	struct mc_row *row;

	if (!mc_lane_try_enter(lane, pc, sp, fp)) {
		count_in_any_lane(op, block, size, pc, sp, fp);
		return;
	}
	row = mc_row_recall(lane, pc, sp, op);
	if (likely(row))
		count_in_row(lane, row, block, size);
	else
		count_by_searching(op, block, size, lane);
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

MC_INLINE void retire_own(struct mc_lane *lane, uintptr_t address, struct mc_block block)
{
	struct mc_row *row = mc_record_at(block.row);

	mc_counters_changing(&row->live.sequence);
	row->counts.temporary += address == mc_self.latest_block;
	mc_counters_changed(&row->live.sequence);
	change_counts(lane, &row->live, -(int64_t)block.size, -1);
}

static MC_NOINLINE struct mc_block release_any(struct mc_region *region, uintptr_t address,
					       bool pool, uintptr_t pc, uintptr_t sp, uintptr_t fp)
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
		retire_own(lane, address, block);
		if (must_flush(lane))
			flush(lane);
	} else {
		change_block(lane, block, -1);
	}
	mc_lane_leave(lane);
	return block;
}

struct mc_block mc_heap_release(struct mc_region *region, uintptr_t address, bool pool,
				uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	uint32_t *word = mc_shadow_word(region, address);
	uint32_t found = likely(word) ? mc_load(word) : 0;
	struct mc_block block = mc_shadow_decode(found);
	struct mc_lane *lane = mc_self.lane;

	if (unlikely(pool || !mc_shadow_holds(found, address) || !lane ||
		     !mc_writer_owns(&lane->writer, block.row) ||
		     lane->unflushed_bytes - (intptr_t)block.size < -FLUSH_BYTES ||
		     !mc_lane_try_enter(lane, pc, sp, fp)))
		return release_any(region, address, pool, pc, sp, fp);
	mc_store(word, 0);
	retire_own(lane, address, block);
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

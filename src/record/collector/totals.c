/* SPDX-License-Identifier: MIT */
/*
 * A round glances at one cache line of each row, and reads the rest only if that has changed. A
 * list of changed rows would spare the glance, but the program would pay for it on every call.
 */
#include "record/collector/reader.h"

#include <math.h>
#include <string.h>

#define PREFETCHED_ROWS 16
#define TIME_CHANGE_BITS 4

struct mean {
	double ns, calls;
};

/* What a small call takes, for the rows that happen to have no timed call of their own. */
struct typical_times {
	struct mean by_op[MC_OP_COUNT];
	struct mean by_size[MC_OP_COUNT][MEMCALLER_SIZE_BUCKETS];
};

struct round {
	struct mc_shm_reader *reader;
	struct mc_image *image;
	const struct mc_process_record *process;
	bool at_peak; /* more is live now than at the peak that the runtime noted */
	struct typical_times *typical; /* made when first needed */
};

struct live_sum {
	int64_t bytes, blocks, peak_bytes;
};

static struct mc_counted_row *row_at(const struct mc_image *image, guint index)
{
	return &g_array_index(image->counted_rows, struct mc_counted_row, index);
}

static struct mc_counted_releases *releases_at(const struct mc_image *image, guint index)
{
	return &g_array_index(image->releases, struct mc_counted_releases, index);
}

static struct mc_counted_thread *thread_at(const struct mc_image *image, guint index)
{
	return &g_array_index(image->threads, struct mc_counted_thread, index);
}

/* A row is published before any release of it, but a scan may meet them in either order. */
static void link_releases(struct mc_shm_reader *reader, struct mc_image *image)
{
	for (; image->linked_releases < image->releases->len; image->linked_releases++) {
		struct mc_counted_releases *releases = releases_at(image, image->linked_releases);
		struct mc_counted_row *row = mc_shm_reader_row(reader, image, releases->row);

		if (!row && !image->ended)
			return;
		if (!row) {
			reader->damaged = true;
			continue;
		}
		releases->next = row->releases;
		row->releases = image->linked_releases + 1;
	}
}

static void read_thread(const struct round *round, struct mc_counted_thread *thread)
{
	const struct mc_thread_record *record = mc_shm_reader_record(round->reader, thread->ref);
	char name[MC_THREAD_NAME_BYTES] = "";

	if (!thread->announced)
		return;
	thread->tid = MAX(mc_load(&record->tid), 0);
	if (thread->tid)
		memcpy(name, record->name, sizeof(name) - 1);
	thread->name = mc_rows_string(&round->image->rows, name);
}

static void add_live(struct live_sum *sum, uint32_t epoch, const struct mc_live_counts *shared)
{
	struct mc_live_counts live;

	mc_shm_reader_copy_counters(&live, shared, sizeof(live), &shared->sequence);
	sum->bytes += (uint64_t)live.live_bytes;
	sum->blocks += (uint64_t)live.live_blocks;
	sum->peak_bytes += (uint64_t)(live.epoch == epoch ? live.peak_bytes : live.live_bytes);
}

static struct live_sum sum_live(const struct round *round, const struct mc_counted_row *row)
{
	const struct mc_row_counters *record = mc_shm_reader_record(round->reader, row->ref);
	struct live_sum sum = { 0 };
	uint32_t epoch;

	if (mc_op_kind(row->op) != MEMCALLER_KIND_HEAP)
		return sum;
	epoch = mc_load(&round->process->peak_epoch);
	for (guint next = row->releases; next; next = releases_at(round->image, next - 1)->next) {
		const struct mc_releases *releases = mc_shm_reader_record(
			round->reader, releases_at(round->image, next - 1)->ref);

		add_live(&sum, epoch, &releases->live);
	}
	add_live(&sum, epoch, &record->live);
	/* Threads are read one after another, so a running process can seem to free too much. */
	return (struct live_sum){ MAX(sum.bytes, 0), MAX(sum.blocks, 0),
				  MAX(round->at_peak ? sum.bytes : sum.peak_bytes, 0) };
}

/* Each thread knows only roughly what the others hold, so they can pass a peak unawares. */
static bool is_above_peak(const struct round *round)
{
	uint64_t live = 0, peak = 0;

	for (guint i = 0; i < round->image->counted_rows->len; i++) {
		const struct mc_counted_row *row = row_at(round->image, i);
		struct live_sum sum = row->damaged ? (struct live_sum){ 0 } : sum_live(round, row);

		live += sum.bytes;
		peak += sum.peak_bytes;
	}
	return live > peak;
}

static unsigned int mean_bucket(uint64_t calls, uint64_t bytes)
{
	return memcaller_size_bucket(calls ? bytes / calls : 0);
}

static struct typical_times *measure_typical_times(const struct round *round)
{
	struct typical_times *typical = g_new0(struct typical_times, 1);

	for (guint i = 0; i < round->image->counted_rows->len; i++) {
		const struct mc_counted_row *row = row_at(round->image, i);
		const struct mc_row_counters *record =
			mc_shm_reader_record(round->reader, row->ref);
		struct mean *means[2];

		if (row->small)
			continue;
		means[0] = &typical->by_op[row->op];
		means[1] = &typical->by_size[row->op][mean_bucket(record->calls, record->bytes)];
		for (size_t j = 0; j < G_N_ELEMENTS(means); j++) {
			means[j]->ns += record->details.sampled_ns;
			means[j]->calls += record->details.sampled_calls;
		}
	}
	return typical;
}

static uint64_t to_count(double value)
{
	return value > 0 ? (uint64_t)MIN(value, (double)(INT64_MAX / 2)) : 0;
}

static uint64_t estimate_time(struct round *round, enum mc_op op, uint64_t calls, uint64_t bytes,
			      const struct mc_row_details *details)
{
	struct mean mean = { details->sampled_ns, details->sampled_calls };

	if (calls <= details->timed_calls)
		return details->timed_ns;
	if (!mean.calls) {
		if (!round->typical)
			round->typical = measure_typical_times(round);
		mean = round->typical->by_size[op][mean_bucket(calls, bytes)];
		if (!mean.calls)
			mean = round->typical->by_op[op];
	}
	if (!mean.calls)
		return details->timed_ns;
	return details->timed_ns +
	       to_count(mean.ns / mean.calls * (double)(calls - details->timed_calls));
}

/* The low bits of a change in an estimate are noise, which would swell the trace. They wait. */
static uint64_t rounded(const struct round *round, uint64_t earlier_ns, uint64_t ns)
{
	uint64_t change = ns > earlier_ns ? ns - earlier_ns : earlier_ns - ns;

	if (!earlier_ns || round->image->ended || change >> TIME_CHANGE_BITS == 0)
		return ns;
	change &= UINT64_MAX << (64 - __builtin_clzll(change) - TIME_CHANGE_BITS);
	return ns > earlier_ns ? earlier_ns + change : earlier_ns - change;
}

/* Returns the calls. A small row has no other count of them than its sizes. */
static uint64_t read_sizes(const struct mc_row_counters *copy, bool small,
			   struct mc_row_values *values)
{
	uint64_t calls = 0;

	if (!small) {
		for (unsigned int i = 0; i < MEMCALLER_SIZE_BUCKETS; i++)
			mc_value_set(values, MC_VALUE_SIZES + i, copy->details.sizes[i]);
		return copy->calls;
	}
	for (unsigned int i = 0; i < MC_SMALL_ROW_BUCKETS; i++) {
		mc_value_set(values, MC_VALUE_SIZES + i, copy->small_sizes[i]);
		calls += copy->small_sizes[i];
	}
	return calls;
}

/*
 * The counters repeat each other, which shows up a wild write. They may differ by the calls made
 * while they were copied, and by those that were killed, or jumped out of, half way.
 */
static bool counts_agree(const struct round *round, struct mc_counted_row *row,
			 const struct mc_row_values *values, uint64_t calls_meanwhile)
{
	uint64_t calls = mc_value(values, MC_VALUE(CALLS)),
		 bytes = mc_value(values, MC_VALUE(BYTES));
	uint32_t abandoned = mc_load(&round->process->abandoned_hooks);
	double least = 0, most = 0, sized = mc_value(values, MC_VALUE(FAILED));
	double slack = (double)calls_meanwhile + 2 + abandoned +
		       (row->estimated ? 2.0 * (double)round->reader->settings.sample_bytes : 0);
	bool plausible;

	for_each_bit(bucket, values->nonzero >> MC_VALUE_SIZES) {
		double count = values->at[MC_VALUE_SIZES + bucket];

		sized += count;
		least += (count - 1) * (double)mc_bucket_floor(bucket);
		most += bucket == MEMCALLER_SIZE_BUCKETS - 1 ? INFINITY
							     : count * (double)(1U << bucket);
	}
	if (calls < row->calls ||
	    calls > (row->small ? MC_SMALL_ROW_CALLS + abandoned : INT64_MAX) ||
	    fabs(sized - (double)calls) > slack)
		return false;
	plausible = bytes >= least && (bytes <= most || sized < (double)calls) &&
		    mc_value(values, MC_VALUE(TEMPORARY)) <= calls &&
		    mc_value(values, MC_VALUE(LIVE_BYTES)) <= bytes &&
		    mc_value(values, MC_VALUE(PEAK_BYTES)) <= bytes;
	row->final = row->small && plausible;
	return plausible || !round->image->ended || row->estimated || abandoned;
}

static uint64_t fingerprint_of(const struct mc_row_counters *record, const struct live_sum *live,
			       const struct mc_counted_thread *thread)
{
	uint64_t sum = mc_checksum(thread->name, &record->bytes,
				   MC_LINE - offsetof(struct mc_row_counters, bytes));

	return mc_mix(mc_mix(mc_mix(mc_mix(sum, live->bytes), live->blocks), live->peak_bytes),
		      thread->tid);
}

/* Returns false if there is nothing new. */
static bool read_row(struct round *round, struct mc_counted_row *row, struct mc_row_values *values)
{
	static const struct mc_row_details untimed;
	const struct mc_row_counters *record = mc_shm_reader_record(round->reader, row->ref);
	const struct mc_counted_thread *thread = thread_at(round->image, row->thread);
	struct live_sum live = sum_live(round, row);
	uint64_t fingerprint = fingerprint_of(record, &live, thread), calls, calls_now, time_ns;
	struct mc_row_counters copy;
	const struct mc_row_details *details = row->small ? &untimed : &copy.details;

	/* A glance can miss a call that was caught half counted, so the last round looks again. */
	if (fingerprint == row->fingerprint && (row->final || !round->image->ended))
		return false;
	row->fingerprint = fingerprint;
	mc_shm_reader_copy_counters(&copy, record, row->small ? MC_LINE : sizeof(copy),
				    &record->live.sequence);
	values->nonzero = 0;
	calls = calls_now = read_sizes(&copy, row->small, values);
	if (!row->small)
		mc_shm_reader_copy_counters(&calls_now, &record->calls, sizeof(calls_now),
					    &record->live.sequence);
	time_ns = estimate_time(round, row->op, calls, copy.bytes, details);
	row->time_ns = row->small ? time_ns : rounded(round, row->time_ns, time_ns);

	mc_value_set(values, MC_CHANGES_ROW, row->id);
	mc_value_set(values, MC_CHANGES_TID, thread->tid);
	mc_value_set(values, MC_CHANGES_THREAD, thread->name);
	mc_value_set(values, MC_CHANGES_FLAGS, row->estimated ? MEMCALLER_TOTALS_ESTIMATED : 0);
	mc_value_set(values, MC_VALUE(CALLS), calls);
	mc_value_set(values, MC_VALUE(BYTES), copy.bytes);
	mc_value_set(values, MC_VALUE(BYTES_ERROR), to_count(sqrt(details->bytes_variance)));
	mc_value_set(values, MC_VALUE(TIME_NS), row->time_ns);
	mc_value_set(values, MC_VALUE(MAX_NS), details->max_ns);
	mc_value_set(values, MC_VALUE(FAILED), details->failed);
	mc_value_set(values, MC_VALUE(TEMPORARY), copy.temporary);
	mc_value_set(values, MC_VALUE(REPEATS), MIN(details->repeats, calls));
	mc_value_set(values, MC_VALUE(LIVE_BYTES), live.bytes);
	mc_value_set(values, MC_VALUE(LIVE_BLOCKS), live.blocks);
	mc_value_set(values, MC_VALUE(PEAK_BYTES), live.peak_bytes);
	if (!counts_agree(round, row, values, calls_now - calls)) {
		round->reader->damaged = row->damaged = true;
		return false;
	}
	/* A small row that doesn't add up is changing or damaged. A later round tells which. */
	if (row->small && !row->final && !round->image->ended) {
		row->fingerprint = 0;
		return false;
	}
	row->calls = calls;
	row->final &= time_ns != 0;
	return calls;
}

void mc_totals_read(struct mc_shm_reader *reader, struct mc_image *image, mc_row_visitor *visit,
		    void *context)
{
	static const struct mc_process_record unknown;
	struct round round = { .reader = reader, .image = image };
	struct mc_row_values values;
	guint count = image->counted_rows->len;

	round.process = image->process ? mc_shm_reader_record(reader, image->process) : &unknown;
	link_releases(reader, image);
	for (guint i = 0; i < image->threads->len; i++)
		read_thread(&round, thread_at(image, i));
	round.at_peak = image->threads->len > 1 && is_above_peak(&round);
	for (guint i = 0; i < count; i++) {
		__builtin_prefetch(mc_shm_reader_record(
			reader, row_at(image, MIN(i + PREFETCHED_ROWS, count - 1))->ref));
		if (!row_at(image, i)->damaged && read_row(&round, row_at(image, i), &values))
			visit(context, image, &values);
	}
	g_free(round.typical);
}

static uint64_t read_sum(const struct mc_shared_sum *sum)
{
	uint32_t high = mc_load_acquire(&sum->high);

	return (uint64_t)high << 32 | mc_load(&sum->low);
}

void mc_totals_read_overflow(struct mc_shm_reader *reader, struct mc_image *image,
			     mc_row_visitor *visit, void *context)
{
	for (unsigned int op = 0; op < MC_OP_COUNT && !reader->damaged; op++) {
		struct mc_row_definition definition = { .kind = mc_op_kind(op) };
		bool sampled =
			reader->settings.sample_bytes && definition.kind <= MEMCALLER_KIND_HEAP;
		struct mc_row_values values = { 0 };

		mc_value_set(&values, MC_VALUE(CALLS), read_sum(&reader->shm->overflow[op].calls));
		if (!values.nonzero)
			continue;
		mc_value_set(&values, MC_VALUE(BYTES), read_sum(&reader->shm->overflow[op].bytes));
		mc_value_set(&values, MC_CHANGES_FLAGS,
			     MEMCALLER_TOTALS_OVERFLOW |
				     (sampled ? MEMCALLER_TOTALS_ESTIMATED : 0));
		definition.op = mc_rows_string(&image->rows, mc_op_name(op));
		if (!reader->overflow_rows[op])
			reader->overflow_rows[op] = mc_rows_add(&image->rows, &definition);
		mc_value_set(&values, MC_CHANGES_ROW, reader->overflow_rows[op]);
		visit(context, image, &values);
	}
}

uint64_t mc_totals_events(const struct mc_shm_reader *reader, const struct mc_image *image)
{
	uint64_t sum = 0, events;

	for (guint i = 0; i < image->threads->len; i++) {
		const struct mc_thread_record *record =
			mc_shm_reader_record(reader, thread_at(image, i)->ref);

		if (!thread_at(image, i)->announced)
			continue;
		mc_shm_reader_copy_counters(&events, &record->events, sizeof(events),
					    &record->sequence);
		sum += events;
	}
	return sum;
}

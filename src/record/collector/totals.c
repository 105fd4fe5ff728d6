/* SPDX-License-Identifier: MIT */
#include "record/collector/totals.h"

#include <math.h>
#include <string.h>

struct mean {
	double ns, calls;
};

/* What a small call takes, for the rows that happen to have no probe of their own. */
struct typical_times {
	struct mean by_op[MC_OP_COUNT];
	struct mean by_size[MC_OP_COUNT][MEMCALLER_SIZE_BUCKETS];
};

struct pass {
	struct mc_recorded_image *image;
	uint32_t epoch;
	bool at_peak; /* more is live now than at the peak that the runtime noted */
	struct typical_times *typical; /* made when first needed */
};

static struct mc_row_state *row_at(const struct mc_recorded_image *image, guint index)
{
	return &g_array_index(image->rows, struct mc_row_state, index);
}

static struct mc_releases_state *releases_at(const struct mc_recorded_image *image, guint index)
{
	return &g_array_index(image->releases, struct mc_releases_state, index);
}

/* A row is published before any release of it, but a scan may meet them in either order. */
static void link_releases(struct mc_recorded_image *image)
{
	for (; image->linked_releases < image->releases->len; image->linked_releases++) {
		struct mc_releases_state *releases = releases_at(image, image->linked_releases);
		guint row = GPOINTER_TO_UINT(
			g_hash_table_lookup(image->row_indexes, GUINT_TO_POINTER(releases->row)));

		if (!row && !image->ended)
			return;
		if (!row) {
			image->reader->damaged = true;
			continue;
		}
		releases->next = row_at(image, row - 1)->releases;
		row_at(image, row - 1)->releases = image->linked_releases + 1;
	}
}

static void add_live(struct memcaller_totals *totals, const struct pass *pass,
		     const struct mc_live_counts *shared)
{
	struct mc_live_counts live;

	mc_shm_reader_copy_counters(&live, shared, sizeof(live), &shared->sequence);
	totals->live_bytes += live.live_bytes;
	totals->live_blocks += live.live_blocks;
	totals->peak_bytes += live.epoch == pass->epoch ? live.peak_bytes : live.live_bytes;
}

/* Contexts are read one after another, so a running process can seem to have freed too much. */
static void floor_at_zero(uint64_t *sum)
{
	if ((int64_t)*sum < 0)
		*sum = 0;
}

static void sum_live(struct memcaller_totals *totals, const struct pass *pass,
		     const struct mc_row_state *state)
{
	const struct mc_shm_reader *reader = pass->image->reader;
	const struct mc_row_record *row = mc_shm_reader_record(reader, state->ref);

	for (guint next = state->releases; next; next = releases_at(pass->image, next - 1)->next) {
		const struct mc_releases *releases =
			mc_shm_reader_record(reader, releases_at(pass->image, next - 1)->ref);

		add_live(totals, pass, &releases->live);
	}
	add_live(totals, pass, &row->live);
	floor_at_zero(&totals->live_bytes);
	floor_at_zero(&totals->live_blocks);
	floor_at_zero(&totals->peak_bytes);
	if (pass->at_peak)
		totals->peak_bytes = totals->live_bytes;
}

static uint32_t peak_epoch(const struct mc_recorded_image *image)
{
	const struct mc_process_record *process =
		mc_shm_reader_record(image->reader, image->process);

	return image->process ? mc_load(&process->peak_epoch) : 0;
}

/* Each thread knows only roughly what the others hold, so they can pass a peak unawares. */
static bool is_above_peak(struct mc_recorded_image *image)
{
	struct pass pass = { .image = image, .epoch = peak_epoch(image) };
	uint64_t live = 0, peak = 0;

	for (guint i = 0; i < image->rows->len; i++) {
		struct memcaller_totals totals = { 0 };

		if (!row_at(image, i)->damaged)
			sum_live(&totals, &pass, row_at(image, i));
		live += totals.live_bytes;
		peak += totals.peak_bytes;
	}
	return live > peak;
}

static unsigned int mean_bucket(const struct mc_row_counts *counts)
{
	uint64_t calls = counts->calls;

	return memcaller_size_bucket(calls ? counts->bytes / calls : 0);
}

static struct typical_times *measure_typical_times(const struct mc_recorded_image *image)
{
	struct typical_times *typical = g_new0(struct typical_times, 1);

	for (guint i = 0; i < image->rows->len; i++) {
		const struct mc_row_record *row =
			mc_shm_reader_record(image->reader, row_at(image, i)->ref);
		unsigned int op = mc_load(&row->fixed.op) % MC_OP_COUNT;
		struct mean *means[] = { &typical->by_op[op],
					 &typical->by_size[op][mean_bucket(&row->counts)] };

		for (size_t j = 0; j < G_N_ELEMENTS(means); j++) {
			means[j]->ns += row->counts.probed_ns;
			means[j]->calls += row->counts.probed_calls;
		}
	}
	return typical;
}

static uint64_t to_count(double value)
{
	return value > 0 ? (uint64_t)MIN(value, (double)(INT64_MAX / 2)) : 0;
}

static uint64_t estimate_time(struct pass *pass, const struct mc_row_record *row)
{
	const struct mc_row_counts *counts = &row->counts;
	struct mean mean = { counts->probed_ns, counts->probed_calls };

	if (counts->calls <= counts->timed_calls)
		return counts->timed_ns;
	if (!mean.calls) {
		if (!pass->typical)
			pass->typical = measure_typical_times(pass->image);
		mean = pass->typical->by_size[row->fixed.op][mean_bucket(counts)];
		if (!mean.calls)
			mean = pass->typical->by_op[row->fixed.op];
	}
	if (!mean.calls)
		return counts->timed_ns;
	return counts->timed_ns +
	       to_count(mean.ns / mean.calls * (double)(counts->calls - counts->timed_calls));
}

/*
 * The counters repeat each other, which shows up a scribble. They may differ by the calls made
 * while they were copied, and by those that were killed, or jumped out of, half way.
 */
static bool counts_agree(const struct pass *pass, const struct mc_row_state *state,
			 const struct mc_row_record *row, const struct memcaller_totals *totals)
{
	const struct mc_shm_reader *reader = pass->image->reader;
	const struct mc_row_record *shared = mc_shm_reader_record(reader, state->ref);
	const struct mc_row_counts *counts = &row->counts;
	double least = 0, most = 0, sized = counts->failed, slack, bytes = counts->bytes;
	const struct mc_process_record *process =
		mc_shm_reader_record(reader, pass->image->process);
	uint32_t abandoned = pass->image->process ? mc_load(&process->abandoned_hooks) : 0;
	uint64_t calls_since;

	mc_shm_reader_copy_counters(&calls_since, &shared->counts.calls, sizeof(calls_since),
				    &shared->live.sequence);
	slack = (double)(calls_since - counts->calls) + 2 + abandoned +
		(row->fixed.estimated ? 2.0 * (double)reader->settings.sample_bytes : 0);
	for (int i = 0; i < MEMCALLER_SIZE_BUCKETS; i++) {
		sized += counts->sizes[i];
		if (counts->sizes[i] && i)
			least += ldexp((double)counts->sizes[i] - 1, i - 1);
		most += counts->sizes[i] && i == MEMCALLER_SIZE_BUCKETS - 1
				? INFINITY
				: ldexp(counts->sizes[i], i);
	}
	if (counts->calls < state->calls || counts->calls > INT64_MAX ||
	    fabs(sized - (double)counts->calls) > slack)
		return false;
	if (!pass->image->ended || row->fixed.estimated || abandoned)
		return true;
	return bytes >= least && (bytes <= most || sized < (double)counts->calls) &&
	       counts->temporary <= counts->calls && totals->live_bytes <= counts->bytes &&
	       totals->peak_bytes <= counts->bytes;
}

static void set_thread(struct memcaller_totals *totals, const struct mc_recorded_image *image,
		       uint32_t ref, char name[MC_THREAD_NAME_BYTES])
{
	const struct mc_thread_record *ctx = mc_shm_reader_record(image->reader, ref);

	if (!g_hash_table_contains(image->contexts, GUINT_TO_POINTER(ref)))
		return;
	totals->tid = MAX(mc_load(&ctx->tid), 0);
	memcpy(name, ctx->name, MC_THREAD_NAME_BYTES);
	name[totals->tid ? MC_THREAD_NAME_BYTES - 1 : 0] = '\0';
	totals->thread = name;
}

static void set_counts(struct memcaller_totals *totals, const struct mc_row_counts *counts)
{
	unsigned int first = 0, end = MEMCALLER_SIZE_BUCKETS;

	while (end && !counts->sizes[end - 1])
		end--;
	while (first < end && !counts->sizes[first])
		first++;
	totals->sizes = counts->sizes + first;
	totals->first_bucket = first;
	totals->bucket_count = end - first;
	totals->calls = counts->calls;
	totals->bytes = counts->bytes;
	totals->bytes_error = to_count(sqrt(counts->bytes_variance));
	totals->max_ns = counts->max_ns;
	totals->failed = counts->failed;
	totals->temporary = counts->temporary;
	totals->repeats = MIN(counts->repeats, counts->calls);
}

/* Covers what a glance can miss: a call that was caught half counted, or a context taken over. */
static uint32_t detail_of(const struct mc_row_record *row, int32_t tid)
{
	return mc_checksum(tid, &row->counts, sizeof(row->counts));
}

/* Reads one cache line of the row. */
static uint64_t fingerprint_of(const struct mc_row_record *shared,
			       const struct memcaller_totals *totals)
{
	uint64_t counts = mc_mix(mc_mix(shared->counts.calls, 0), shared->counts.temporary);

	return mc_mix(mc_mix(mc_mix(counts, totals->live_bytes), totals->live_blocks),
		      totals->peak_bytes);
}

static void emit_row(struct pass *pass, struct mc_row_state *state, bool unchanged_too)
{
	struct mc_recorded_image *image = pass->image;
	const struct mc_row_record *row = mc_shm_reader_record(image->reader, state->ref);
	struct memcaller_totals totals = { .image = image->image.id, .row = state->ref };
	char thread[MC_THREAD_NAME_BYTES];
	uint64_t fingerprint;
	bool changed;

	sum_live(&totals, pass, state);
	fingerprint = fingerprint_of(row, &totals);
	changed = !state->emitted || fingerprint != state->fingerprint;
	if (!changed && !unchanged_too && !image->ended)
		return;
	row = mc_shm_reader_row(image, state);
	if (!row)
		return;
	if (!counts_agree(pass, state, row, &totals)) {
		image->reader->damaged = state->damaged = true;
		return;
	}
	set_thread(&totals, image, row->fixed.ctx, thread);
	if (!row->counts.calls ||
	    (!changed && !unchanged_too && state->detail == detail_of(row, totals.tid)))
		return;

	set_counts(&totals, &row->counts);
	totals.kind = memcaller_kind_name(mc_op_kind(row->fixed.op));
	totals.op = mc_op_name(row->fixed.op);
	totals.scope = (const char *)&row->frames[row->fixed.depth];
	totals.flags = row->fixed.estimated ? MEMCALLER_TOTALS_ESTIMATED : 0;
	totals.time_ns = estimate_time(pass, row);
	totals.stack = (struct memcaller_stack){ row->frames, row->fixed.generation,
						 row->fixed.depth, row->fixed.end };
	mc_image_emit_totals(&image->image, &totals, !state->emitted);
	state->emitted = true;
	state->calls = totals.calls;
	state->fingerprint = fingerprint;
	state->detail = detail_of(row, totals.tid);
}

void mc_totals_emit(struct mc_recorded_image *image, bool unchanged_too)
{
	struct pass pass = { .image = image };

	link_releases(image);
	pass.at_peak = g_hash_table_size(image->contexts) > 1 && is_above_peak(image);
	for (guint i = 0; i < image->rows->len; i++) {
		pass.epoch = peak_epoch(image);
		if (!row_at(image, i)->damaged)
			emit_row(&pass, row_at(image, i), unchanged_too);
	}
	g_free(pass.typical);
}

static uint64_t read_sum(const struct mc_shared_sum *sum)
{
	uint32_t high = mc_load_acquire(&sum->high);

	return (uint64_t)high << 32 | mc_load(&sum->low);
}

void mc_totals_emit_overflow(struct mc_recorded_image *image)
{
	struct mc_shm_reader *reader = image->reader;

	for (unsigned int op = 0; op < MC_OP_COUNT && !reader->damaged; op++) {
		bool sampled =
			reader->settings.sample_bytes && mc_op_kind(op) <= MEMCALLER_KIND_HEAP;
		struct memcaller_totals totals = {
			.image = image->image.id,
			.row = op + 1,
			.kind = memcaller_kind_name(mc_op_kind(op)),
			.op = mc_op_name(op),
			.flags = MEMCALLER_TOTALS_OVERFLOW |
				 (sampled ? MEMCALLER_TOTALS_ESTIMATED : 0),
			.calls = read_sum(&reader->shm->overflow[op].calls),
			.bytes = read_sum(&reader->shm->overflow[op].bytes),
		};

		if (totals.calls) {
			mc_image_emit_totals(&image->image, &totals, !reader->overflowed[op]);
			reader->overflowed[op] = true;
		}
	}
}

uint64_t mc_totals_events(const struct mc_recorded_image *image)
{
	GHashTableIter iterator;
	uint64_t sum = 0, events;
	void *ref;

	g_hash_table_iter_init(&iterator, image->contexts);
	while (g_hash_table_iter_next(&iterator, &ref, NULL)) {
		const struct mc_thread_record *ctx =
			mc_shm_reader_record(image->reader, GPOINTER_TO_UINT(ref));

		mc_shm_reader_copy_counters(&events, &ctx->events, sizeof(events), &ctx->sequence);
		sum += events;
	}
	return sum;
}

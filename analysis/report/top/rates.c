// SPDX-License-Identifier: MIT
#include "report/top/screen.h"

/* Totals arrive about once a second, so a shorter window would flicker. */
#define WINDOW_US (3 * G_USEC_PER_SEC)

static const enum mc_metric rated[] = { MC_METRIC_CALLS, MC_METRIC_BYTES, MC_METRIC_TIME_NS };

struct reading {
	int64_t taken_us;
	int64_t trace_ns;
	uint32_t ids;
	uint64_t values[][G_N_ELEMENTS(rated)]; /* by row id */
};

static struct reading *read_profile(const struct mc_profile *profile, int64_t now_us)
{
	uint32_t ids = mc_row_id_limit(profile);
	struct reading *reading = g_malloc0(sizeof(*reading) + ids * sizeof(*reading->values));

	*reading = (struct reading){ now_us, profile->end_ns, ids };
	mc_for_each_row(row, profile->rows)
		for (size_t j = 0; j < G_N_ELEMENTS(rated); j++)
			reading->values[row->id][j] = row->metrics[rated[j]];
	return reading;
}

/* The latest reading that is a whole window old, or NULL early on. */
static const struct reading *window_start(struct mc_rates *rates, int64_t now_us)
{
	const struct reading *reading;

	while ((reading = g_queue_peek_nth(&rates->readings, 1)) &&
	       now_us - reading->taken_us >= WINDOW_US)
		g_free(g_queue_pop_head(&rates->readings));
	reading = g_queue_peek_head(&rates->readings);
	return reading && reading->trace_ns && now_us - reading->taken_us >= WINDOW_US ? reading
										       : NULL;
}

void mc_rates_update(struct mc_rates *rates, const struct mc_profile *profile, int64_t now_us,
		     bool whole_run)
{
	const struct reading *start = whole_run ? NULL : window_start(rates, now_us);
	/* The trace's clock, since events may reach us long after they happened. */
	double seconds = (profile->end_ns - (start ? start->trace_ns : profile->begin_ns)) / 1e9;

	if (!rates->rates)
		rates->rates = g_array_new(FALSE, FALSE, sizeof(struct mc_rate));
	g_array_set_size(rates->rates, 0);
	mc_for_each_row(row, profile->rows) {
		struct mc_rate rate = { *row, row->metrics[MC_METRIC_CALLS],
					row->metrics[MC_METRIC_BYTES] };

		for (size_t j = 0; j < G_N_ELEMENTS(rated); j++) {
			uint64_t *value = &rate.row.metrics[rated[j]];

			*value -= start && row->id < start->ids
					  ? MIN(*value, start->values[row->id][j])
					  : 0;
			*value = seconds > 0 ? MIN(*value / seconds + 0.5, 1e19) : 0;
		}
		g_array_append_val(rates->rates, rate);
	}
	g_queue_push_tail(&rates->readings, read_profile(profile, now_us));
}

void mc_rates_clear(struct mc_rates *rates)
{
	g_queue_clear_full(&rates->readings, g_free);
	g_clear_pointer(&rates->rates, g_array_unref);
}

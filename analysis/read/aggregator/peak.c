// SPDX-License-Identifier: MIT
/* Each process has a peak of its own. Only those of processes that ran at once can add up. */
#include "read/aggregator/image.h"

struct step {
	int64_t time_ns;
	bool begins;
	uint64_t bytes;
};

/* An exec ends one image at the instant that it begins the next. */
static int order_steps(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return a->begins - b->begins;
}

void mc_peak_publish(struct mc_aggregator *aggregator)
{
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct step));
	struct mc_heap_peak peak = { 0 };
	uint64_t held = 0;

	for (unsigned int i = 0; i < aggregator->images->len; i++) {
		const struct mc_raw_image *image = aggregator->images->pdata[i];
		struct step life[] = { { image->start_ns, true, image->peak_bytes },
				       { image->gone_ns, false, image->peak_bytes } };

		if (!mc_source_is_reported(aggregator, image->source))
			continue;
		g_array_append_vals(steps, life, image->gone_ns > image->start_ns ? 2 : 1);
		peak.sum += image->peak_bytes;
		peak.largest = MAX(peak.largest, image->peak_bytes);
	}
	g_array_sort(steps, order_steps);
	for (unsigned int i = 0; i < steps->len; i++) {
		const struct step *step = &g_array_index(steps, struct step, i);

		held += step->begins ? step->bytes : -step->bytes;
		peak.at_once = MAX(peak.at_once, held);
	}
	aggregator->profile->peak = peak;
}

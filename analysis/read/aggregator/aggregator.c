// SPDX-License-Identifier: MIT
/* The aggregator itself: its clock, its images and its warnings. */
#include "read/aggregator/image.h"

/* A collector's first events come sooner than this after its program starts. */
#define START_UP_NS (1500 * MC_NS_PER_MS)

struct mc_aggregator *mc_aggregator_new(struct mc_profile *profile,
					const struct mc_options *options, struct mc_losses *losses)
{
	struct mc_aggregator *aggregator = g_new0(struct mc_aggregator, 1);

	aggregator->profile = profile;
	aggregator->losses = losses;
	aggregator->merged = mc_profile_new(profile->split);
	mc_string_id(&aggregator->strings, "");
	aggregator->images = g_ptr_array_new_with_free_func(mc_raw_image_clear);
	aggregator->in_this_trace = g_ptr_array_new();
	aggregator->window = options->window;
	aggregator->keep_blocks = options->perf_data;
	return aggregator;
}

void mc_aggregator_free(struct mc_aggregator *aggregator)
{
	mc_string_table_clear(&aggregator->strings);
	g_ptr_array_unref(aggregator->images);
	g_clear_pointer(&aggregator->by_id, g_hash_table_unref);
	g_ptr_array_unref(aggregator->in_this_trace);
	g_queue_clear(&aggregator->ended);
	g_clear_pointer(&aggregator->recordings, g_hash_table_unref);
	mc_profile_free(aggregator->merged);
	g_free(aggregator);
}

void mc_aggregator_advance(struct mc_aggregator *aggregator, const struct mc_moment *now)
{
	const struct mc_window *window = &aggregator->window;

	aggregator->now = *now;
	if (G_LIKELY(aggregator->window_ns.set))
		return;
	mc_span_cover(&aggregator->window_ns, window->from_ns ? now->ns + window->from_ns : 0);
	mc_span_cover(&aggregator->window_ns,
		      mc_saturating_add(now->ns, MIN(window->to_ns, MC_LATEST_NS)));
}

struct mc_bucket *mc_raw_image_bucket(const struct mc_raw_image *image)
{
	const struct mc_aggregator *aggregator = image->aggregator;

	return mc_timeline_at(
		&image->aggregator->timelines[image->source],
		MIN(MAX(aggregator->now.ns, aggregator->window_ns.first_ns), MC_LATEST_NS));
}

struct mc_raw_image *mc_aggregator_image(struct mc_aggregator *aggregator, uint64_t id)
{
	struct mc_raw_image *image = aggregator->recent_image;

	if (!image || image->id != id)
		image = mc_id_table_get(&aggregator->by_id, id, sizeof(*image));
	if (!image->aggregator) {
		image->aggregator = aggregator;
		image->source = aggregator->now.source;
		g_ptr_array_add(aggregator->images, image);
	}
	aggregator->recent_image = image;
	return image;
}

void mc_raw_image_touch(struct mc_raw_image *image)
{
	struct mc_aggregator *aggregator = image->aggregator;

	mc_span_cover(&aggregator->spans[aggregator->now.source], aggregator->now.ns);
	if (G_LIKELY(image->in_this_trace))
		return;
	image->in_this_trace = true;
	g_ptr_array_add(aggregator->in_this_trace, image);
}

struct mc_process *mc_raw_image_process(struct mc_raw_image *image)
{
	if (!image->process) {
		image->process = mc_profile_add_process(image->aggregator->profile);
		image->process->image = image->id;
	}
	return image->process;
}

int64_t mc_since_epoch(const struct mc_moment *now, uint64_t clock_ns)
{
	if (!clock_ns || clock_ns > now->clock_ns || now->clock_ns - clock_ns > (uint64_t)now->ns)
		return now->ns;
	return now->ns - (now->clock_ns - clock_ns);
}

uint32_t mc_aggregator_string_id(struct mc_aggregator *aggregator, const char *text)
{
	return text && *text ? mc_string_id(&aggregator->strings, text) : 0;
}

bool mc_aggregator_has_events(const struct mc_aggregator *aggregator)
{
	return aggregator->spans[MC_SOURCE_OWN].set || aggregator->spans[MC_SOURCE_FOREIGN].set ||
	       mc_warnings_are_lossy(&aggregator->losses->warnings);
}

bool mc_raw_image_is_private(const struct mc_raw_image *image)
{
	return image->recording && image->recording->flags & MEMCALLER_RECORDING_PRIVATE;
}

bool mc_raw_image_predates_trace(const struct mc_raw_image *image)
{
	if (!image->described)
		return true;
	return !mc_raw_image_is_private(image) && !image->began &&
	       (image->start_ns < image->aggregator->losses->first_packet_ns ||
		image->start_ns < image->aggregator->spans[MC_SOURCE_OWN].first_ns - START_UP_NS);
}

/* In one session, the kernel's and the libc wrapper's events repeat calls that ours have. */
bool mc_source_is_reported(const struct mc_aggregator *aggregator, enum mc_source source)
{
	const struct mc_span *own = &aggregator->spans[MC_SOURCE_OWN];
	const struct mc_span *foreign = &aggregator->spans[MC_SOURCE_FOREIGN];

	return source == MC_SOURCE_OWN || !own->set ||
	       (foreign->set && (foreign->last_ns < own->first_ns - START_UP_NS ||
				 foreign->first_ns > own->last_ns));
}

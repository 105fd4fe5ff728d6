// SPDX-License-Identifier: MIT
/* What the numbers cover: their span of time, and what was lost. */
#include "common/units.h"
#include "read/aggregator/image.h"

struct gaps {
	uint64_t rows, calls;		     /* sent, but not in the trace */
	uint64_t quiet_rows, filtered_calls; /* the same, in a session of the operator's */
	uint64_t cut_short; /* processes that lack their end in a session of ours */
	uint64_t running;   /* the same in another */
	uint64_t undescribed;
	uint64_t bad_batches;
	int64_t earliest_ns;   /* of the processes with totals */
	struct mc_span rounds; /* what the rounds of totals that count cover */
	bool predating;
	bool calls_predating;
	bool any_calls, missed_calls, filtered, no_frees;
};

static uint64_t shortfall(uint64_t sent, uint64_t seen)
{
	return sent > seen ? sent - seen : 0;
}

static bool may_lack_frees(const struct mc_raw_image *image)
{
	const struct mc_discards *lost = &image->aggregator->losses->discards[MC_SOURCE_OWN];

	return image->calls_seen &&
	       (lost->events || lost->packets || lost->earlier_packets || lost->uncounted ||
		image->calls_seen < image->calls_sent || mc_raw_image_predates_trace(image));
}

/* Whether calls were skipped that the session which was counted doesn't have. */
static bool missed_calls(const struct mc_claim *claim)
{
	return claim->skipped.set &&
	       (claim->skipped.first_ns < claim->counted.first_ns - MC_SAME_CALL_NS ||
		claim->skipped.last_ns > claim->counted.last_ns + MC_SAME_CALL_NS);
}

static void find_gaps(const struct mc_raw_image *image, struct gaps *gaps)
{
	bool private = mc_raw_image_is_private(image);
	bool predates = mc_raw_image_predates_trace(image);
	uint64_t *rows = private || image->end_ns ? &gaps->rows : &gaps->quiet_rows;
	uint64_t *calls = private ? &gaps->calls : &gaps->filtered_calls;

	*rows = mc_saturating_add(*rows, shortfall(image->rows_sent, image->rows_seen));
	*calls = mc_saturating_add(*calls, shortfall(image->calls_sent, image->calls_seen));
	if (!image->end_ns && !image->unattributed)
		++*(private ? &gaps->cut_short : &gaps->running);
	gaps->bad_batches += image->bad_batches;
	gaps->undescribed += !image->described && image->rows_seen && !image->end_ns;
	if (image->described && image->rows_seen) {
		gaps->earliest_ns = MIN(gaps->earliest_ns, image->start_ns);
		gaps->predating |= predates;
	}
	if (image->rounds.set) {
		/* Its first round may only give the counts that the window starts from. */
		bool skips_first = image->seen_late && predates;

		mc_span_cover(&gaps->rounds,
			      MAX(image->rounds.first_ns, skips_first ? image->first_round_ns : 0));
		mc_span_cover(&gaps->rounds, image->rounds.last_ns);
	}
	gaps->calls_predating |= image->calls_seen && predates;
	gaps->any_calls |= image->calls_seen;
	gaps->filtered |= image->calls_seen && image->filtered;
	gaps->no_frees |= image->no_frees;
	if (image->process)
		image->process->exited = image->exited && image->process->ended &&
					 !image->aggregator->window.has_start &&
					 !may_lack_frees(image);
	for (int kind = 0; image->claims && kind <= MEMCALLER_KIND_IO; kind++)
		gaps->missed_calls |= missed_calls(&image->claims[kind]);
	gaps->missed_calls |= image->missed_calls;
}

static void report_discards(struct mc_profile *profile, const struct mc_discards *discards)
{
	static const char remedy[] =
		"Make the channel wait for room (--blocking-timeout, and LTTNG_UST_ALLOW_BLOCKING=1 "
		"for the program), or record totals with 'memcaller exec'.";
	bool counted = (int64_t)discards->events > 0;

	if (counted) {
		profile->lost_events = mc_saturating_add(profile->lost_events, discards->events);
		mc_profile_warn(profile, "lost-events", true,
				"LTTng lost %s event%s when its buffers were full. %s",
				mc_count(discards->events).text, mc_plural(discards->events),
				remedy);
	} else if (discards->events || discards->uncounted) {
		mc_profile_warn(profile, "lost-events", true,
				"LTTng lost events when its buffers were full. %s", remedy);
	}
}

/* Totals are repeated, so only calls are lost with the packets before a trace's first. */
static void report_overwritten(struct mc_profile *profile, const struct mc_discards *discards,
			       bool any_calls)
{
	uint64_t packets =
		mc_saturating_add(discards->packets, any_calls ? discards->earlier_packets : 0);

	if (packets)
		mc_profile_warn(
			profile, "lost-packets", true,
			"%s packet%s of events were overwritten, or lie in a chunk that wasn't "
			"given. Give the channel more room, or record totals with 'memcaller exec'.",
			mc_count(packets).text, mc_plural(packets));
}

static void report_recordings(struct mc_aggregator *aggregator)
{
	struct mc_profile *profile = aggregator->profile;
	uint64_t processes = 0, cut = 0;
	g_autoptr(GList) all =
		aggregator->recordings ? g_hash_table_get_keys(aggregator->recordings) : NULL;

	for (const GList *link = all; link; link = link->next) {
		const struct mc_recording *recording = link->data;
		uint64_t absent = shortfall(recording->processes_sent, recording->processes_seen);
		bool ended = recording->flags & MEMCALLER_RECORDING_ENDED;

		profile->partial |= absent || !ended;
		if (recording->flags & MEMCALLER_RECORDING_PRIVATE) {
			processes = mc_saturating_add(processes, absent);
			cut += !ended;
		}
	}
	if (cut)
		mc_profile_warn(profile, "cut-recording", true,
				"The trace stops before its recording does.");
	if (processes)
		mc_profile_warn(profile, "missing-processes", true,
				"%s recorded process%s missing from the trace.",
				mc_count(processes).text, processes == 1 ? " is" : "es are");
}

static void report_gaps(struct mc_profile *profile, const struct gaps *gaps, bool running)
{
	profile->lost_events =
		MAX(profile->lost_events, mc_saturating_add(gaps->rows, gaps->calls));
	if (gaps->missed_calls)
		mc_profile_warn(
			profile, "overlapping-sessions", true,
			"Two sessions recorded one process's calls over different spans. So that "
			"none counts twice, some are left out: report on each session alone.");
	if (gaps->rows)
		mc_profile_warn(profile, "missing-rows", true,
				"The trace lacks %s row%s of totals that were sent to it.",
				mc_count(gaps->rows).text, mc_plural(gaps->rows));
	if (gaps->bad_batches)
		mc_profile_warn(
			profile, "damaged-batches", true,
			"The trace is damaged: in %s place%s, batches of totals are missing or "
			"can't be used, so some counts are left out.",
			mc_count(gaps->bad_batches).text, mc_plural(gaps->bad_batches));
	if (gaps->calls)
		mc_profile_warn(profile, "missing-calls", true,
				"The trace lacks %s call%s that were sent to it.",
				mc_count(gaps->calls).text, mc_plural(gaps->calls));
	if (gaps->filtered_calls)
		mc_profile_warn(
			profile, "absent-calls", true,
			"The trace lacks %s call%s: filtered out, lost, or made outside its "
			"span. Live bytes may be too high.",
			mc_count(gaps->filtered_calls).text, mc_plural(gaps->filtered_calls));
	if (gaps->filtered)
		mc_profile_warn(
			profile, "filtered", false,
			"The session has a filter, so only the calls that passed it are counted.");
	if (gaps->no_frees)
		mc_profile_warn(profile, "no-frees", false,
				"The session doesn't record memcaller:free, so live bytes "
				"and the peak are unknown. Enable 'memcaller:*'.");
	profile->unseen |= gaps->filtered || gaps->no_frees;
	if (running)
		return;
	if (gaps->cut_short)
		mc_profile_warn(profile, "missing-end", true,
				"The trace lacks the last counts of %s process%s.",
				mc_count(gaps->cut_short).text, gaps->cut_short == 1 ? "" : "es");
	if (gaps->undescribed || gaps->quiet_rows)
		mc_profile_warn(
			profile, "missing-start", true,
			"The trace has only rows that changed during it. All rows are repeated "
			"every few seconds: take a longer trace, or add the chunk before it.");
}

static bool has_window(const struct mc_aggregator *aggregator)
{
	return aggregator->window.has_start || aggregator->window.to_ns != INT64_MAX;
}

static void append_time(GString *note, const char *before, int64_t ns)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(ns / (1000 * MC_NS_PER_MS));
	g_autofree char *text = time ? g_date_time_format(time, "%F %T") : NULL;

	g_string_append_printf(note, "%s%s.%03d", before, text ?: "?",
			       (int)(ns / MC_NS_PER_MS % 1000));
}

/* Only whole rounds count, so totals may begin before a window does, and end before it does. */
static struct mc_span span_of_totals(const struct mc_aggregator *aggregator,
				     const struct gaps *gaps, int64_t first_ns)
{
	const struct mc_span *late = &aggregator->late_round;
	struct mc_profile *profile = aggregator->profile;
	struct mc_span span = { profile->begin_ns, profile->end_ns,
				has_window(aggregator) && (gaps->rounds.set || late->set) };

	if (late->set)
		span.last_ns = CLAMP(late->first_ns, span.first_ns, span.last_ns);
	if (span.set && gaps->rounds.set) {
		mc_span_cover(&span, gaps->rounds.first_ns);
		mc_span_cover(&span, gaps->rounds.last_ns);
	} else if (span.set && span.first_ns == span.last_ns) {
		mc_profile_warn(
			profile, "empty-window", false,
			"No totals were written inside --time's window. The next ones cover %.3f to "
			"%.3f s: widen the window, or record with a shorter --interval.",
			MAX(late->first_ns - first_ns, 0) / 1e9, (late->last_ns - first_ns) / 1e9);
	}
	return span;
}

static void describe_span(struct mc_aggregator *aggregator, const struct gaps *gaps,
			  const struct mc_span *totals, int64_t first_ns)
{
	struct mc_profile *profile = aggregator->profile;
	g_autoptr(GString) note = g_string_new(NULL);

	append_time(note, "Covers ", profile->begin_ns);
	append_time(note, " to ", profile->end_ns);
	g_string_append_printf(note, " (%s).",
			       mc_duration(profile->end_ns - profile->begin_ns).text);
	if (totals->set && gaps->any_calls) {
		append_time(note, " Totals are written in rounds, and cover ", totals->first_ns);
		append_time(note, " to ", totals->last_ns);
		g_string_append_c(note, '.');
	} else if (totals->set) {
		g_string_append(
			note,
			" Totals are written in rounds, and these are the ones that end inside the window.");
	}
	if (gaps->predating && !aggregator->window.has_start)
		g_string_append_printf(
			note,
			" Totals count from each process's start, up to %s before the "
			"first event; '--time 0,' counts from that event.",
			mc_duration(first_ns - profile->begin_ns).text);
	if (gaps->calls_predating)
		g_string_append(note, " Earlier calls aren't in the trace.");
	if (gaps->running)
		g_string_append_printf(note, " %s process%s not seen to end.",
				       mc_count(gaps->running).text,
				       gaps->running == 1 ? " was" : "es were");
	profile->span_note = mc_profile_string(profile, note->str);
}

static void publish_span(struct mc_aggregator *aggregator, const struct gaps *gaps, bool running)
{
	struct mc_profile *profile = aggregator->profile;
	struct mc_span span = { 0 }, totals;

	for (int source = 0; source < MC_SOURCE_COUNT; source++) {
		const struct mc_span *seen = &aggregator->spans[source];

		if (!seen->set || !mc_source_is_reported(aggregator, source))
			continue;
		mc_span_cover(&span, seen->first_ns);
		mc_span_cover(&span, seen->last_ns);
		profile->partial |= source == MC_SOURCE_FOREIGN;
	}
	if (!span.set)
		return;
	profile->begin_ns = MIN(span.first_ns, gaps->earliest_ns);
	profile->end_ns = MIN(span.last_ns, aggregator->window_ns.last_ns);
	if (aggregator->window.from_ns || (aggregator->window.has_start && gaps->predating))
		profile->begin_ns = MAX(span.first_ns, aggregator->window_ns.first_ns);
	if (profile->begin_ns > profile->end_ns) {
		mc_profile_warn(profile, "empty-window", false,
				"--time starts after the last event, which is at %.3f s.",
				(span.last_ns - span.first_ns) / 1e9);
		profile->begin_ns = profile->end_ns;
	}
	totals = span_of_totals(aggregator, gaps, span.first_ns);
	if (totals.set && !gaps->any_calls) {
		profile->begin_ns = totals.first_ns;
		profile->end_ns = totals.last_ns;
	}
	profile->partial |= has_window(aggregator) || gaps->running || gaps->calls_predating ||
			    gaps->filtered_calls;
	if ((profile->partial || gaps->predating) && !running)
		describe_span(aggregator, gaps, &totals, span.first_ns);
}

static void report_rows(struct mc_profile *profile)
{
	uint64_t overflow = 0, sampled_overflow = 0;

	profile->exact = !profile->sample_bytes;
	mc_for_each(const struct mc_row, row, profile->rows) {
		uint64_t *sum = row->kind > MEMCALLER_KIND_IO ? &sampled_overflow : &overflow;

		profile->kinds |= MC_KIND_BIT(row->kind);
		profile->exact &= !row->estimated || row->kind > MEMCALLER_KIND_IO;
		if (row->tags->overflow)
			*sum = mc_saturating_add(*sum, row->metrics[MC_METRIC_CALLS]);
	}
	if (sampled_overflow)
		mc_profile_warn(
			profile, "sampler-overflow", true,
			"%s page faults or kernel samples have no stack, since a process had "
			"more distinct ones than the samplers keep. Record with a smaller --depth.",
			mc_count(sampled_overflow).text);
	if (overflow)
		mc_profile_warn(profile, "shm-overflow", true,
				"%s call%s have no stack, for want of room. Record with a larger "
				"--arena-size.",
				mc_count(overflow).text, mc_plural(overflow));
	mc_warn_of_short_stacks(profile);
}

void mc_coverage_publish(struct mc_aggregator *aggregator, bool running)
{
	struct mc_profile *profile = aggregator->profile;
	struct gaps gaps = { .earliest_ns = INT64_MAX };

	profile->lost_events = 0;
	profile->partial = running;
	profile->span_note = NULL;
	for (int source = 0; source < MC_SOURCE_COUNT; source++) {
		if (mc_source_is_reported(aggregator, source))
			report_discards(profile, &aggregator->losses->discards[source]);
		else if (aggregator->spans[source].set)
			mc_profile_warn(
				profile, "foreign-repeats", false,
				"Kernel and libc-wrapper events are left out, since they repeat "
				"memcaller's. Report on their folder alone to see them.");
	}
	mc_for_each(const struct mc_raw_image, image, aggregator->images) {
		if (image->source == MC_SOURCE_OWN && (image->process || image->next_batch))
			find_gaps(image, &gaps);
	}
	for (int source = 0; source < MC_SOURCE_COUNT; source++) {
		if (mc_source_is_reported(aggregator, source))
			report_overwritten(profile, &aggregator->losses->discards[source],
					   source == MC_SOURCE_OWN && gaps.any_calls);
	}
	if (!running)
		report_recordings(aggregator);
	report_gaps(profile, &gaps, running);
	publish_span(aggregator, &gaps, running);
	report_rows(profile);
}

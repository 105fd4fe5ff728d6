// SPDX-License-Identifier: MIT
#include "read/reader.h"

#include <string.h>

#include "common/hash.h"
#include "common/units.h"
#include "common/warnings.h"
#include "read/perf-data/perf-data.h"
#include "read/traces/traces.h"
#include "read/watch.h"

/* What is worked out once for an event class. */
struct binding {
	const bt_event_class *class; /* held, so that no other can get its address */
	struct mc_field_map fields;  /* with no type, for events that aren't of use */
	struct mc_trace_info trace;
	enum mc_source source;
	bool has_clock;
};

static void free_binding(void *data)
{
	struct binding *binding = data;

	bt_event_class_put_ref(binding->class);
	g_free(binding);
}

struct mc_reader *mc_reader_new(const struct mc_options *options)
{
	struct mc_reader *reader = g_new0(struct mc_reader, 1);

	reader->options = options;
	reader->profile = mc_profile_new(options->split);
	reader->symbolizer = mc_symbolizer_new(options);
	reader->aggregator = mc_aggregator_new(reader->profile, options, &reader->losses);
	reader->decoders.aggregator = reader->aggregator;
	reader->decoders.warnings = &reader->losses.warnings;
	reader->bindings = g_hash_table_new_full(NULL, NULL, NULL, free_binding);
	return reader;
}

static void finish_foreign_events(struct mc_reader *reader)
{
	mc_libc_finish(&reader->decoders);
	mc_kernel_finish(&reader->decoders);
}

void mc_reader_free(struct mc_reader *reader)
{
	finish_foreign_events(reader);
	g_hash_table_unref(reader->bindings);
	g_clear_pointer(&reader->aggregator, mc_aggregator_free);
	mc_warnings_clear(&reader->losses.warnings);
	mc_symbolizer_free(reader->symbolizer);
	mc_profile_free(reader->profile);
	g_free(reader->recent_folder);
	g_free(reader->first_bad_event);
	g_free(reader);
}

void mc_reader_add_folder(struct mc_reader *reader, const char *folder)
{
	g_auto(mc_warnings_t) notices = { 0 };

	if (!g_strcmp0(folder, reader->recent_folder))
		return;
	g_free(reader->recent_folder);
	reader->recent_folder = g_strdup(folder);
	mc_symbolizer_add_trace(reader->symbolizer, folder);
	notices = mc_notices_for(folder);
	mc_warnings_merge(reader->decoders.warnings, &notices);
}

static const char *environment_text(struct mc_reader *reader, const bt_trace *trace,
				    const char *key)
{
	const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, key);

	if (!value || !bt_value_is_string(value))
		return NULL;
	return mc_profile_string(reader->profile, bt_value_string_get(value));
}

/* What a trace's chunks and snapshots share. Each version of the protocol forbids the other's. */
static uint64_t session_of(const bt_trace *trace)
{
	const uint8_t *uuid;

#if MC_GREATEST_MIP >= 1
	if (bt_trace_class_get_graph_mip_version(bt_trace_borrow_class_const(trace)) >= 1) {
		const char *uid = bt_trace_get_uid(trace) ?: "";

		return *uid ? mc_hash_bytes(uid, strlen(uid)) : (uintptr_t)trace;
	}
#endif
	uuid = bt_trace_get_uuid(trace);
	return uuid ? mc_hash_bytes(uuid, 16) : (uintptr_t)trace;
}

static const char *event_name(const bt_stream_class *stream, uint64_t index)
{
	return bt_event_class_get_name(
		       bt_stream_class_borrow_event_class_by_index_const(stream, index))
		       ?: "";
}

static bool has_frees(const bt_trace_class *trace)
{
	for (uint64_t i = 0; i < bt_trace_class_get_stream_class_count(trace); i++) {
		const bt_stream_class *stream =
			bt_trace_class_borrow_stream_class_by_index_const(trace, i);

		for (uint64_t j = 0; j < bt_stream_class_get_event_class_count(stream); j++)
			if (!strcmp(event_name(stream, j), "memcaller:free"))
				return true;
	}
	return false;
}

static struct mc_trace_info describe_trace(struct mc_reader *reader, const bt_trace *trace)
{
	const bt_value *pid = bt_trace_borrow_environment_entry_value_by_name_const(trace, "vpid");
	struct mc_trace_info info = { .session = session_of(trace),
				      .has_frees = has_frees(bt_trace_borrow_class_const(trace)) };

	info.host = environment_text(reader, trace, "hostname");
	info.program = environment_text(reader, trace, "procname");
	if (pid && bt_value_is_signed_integer(pid))
		info.pid = CLAMP(bt_value_integer_signed_get(pid), 0, INT32_MAX);
	return info;
}

static const struct mc_event_type *type_of(const char *name, enum mc_source *source)
{
	const struct mc_event_type *own = mc_own_event_type(name);

	*source = own ? MC_SOURCE_OWN : MC_SOURCE_FOREIGN;
	return own ?: mc_libc_event_type(name) ?: mc_kernel_event_type(name);
}

/* The number comes first in any format, whatever else a newer one has changed. */
static bool check_format(const bt_event *event, GError **error)
{
	const bt_field *payload = bt_event_borrow_payload_field_const(event);
	const bt_field *field =
		payload ? bt_field_structure_borrow_member_field_by_name_const(payload, "format")
			: NULL;
	uint64_t format = MEMCALLER_TRACE_FORMAT;

	if (field && bt_field_get_class_type(field) == BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)
		format = bt_field_integer_unsigned_get_value(field);
	if (format >= 1 && format <= MEMCALLER_TRACE_FORMAT)
		return true;
	return mc_fail(error,
		       "the trace has format %" G_GUINT64_FORMAT ", and this memcaller reads up to "
		       "format %d. Read it with the release that recorded it, or a newer one",
		       format, MEMCALLER_TRACE_FORMAT);
}

static const struct binding *bind(struct mc_reader *reader, const bt_event *event, GError **error)
{
	const bt_event_class *class = bt_event_borrow_class_const(event);
	const bt_stream *stream = bt_event_borrow_stream_const(event);
	struct binding binding = { .class = class };
	const struct mc_event_type *type =
		type_of(bt_event_class_get_name(class) ?: "", &binding.source);
	g_autoptr(GError) misfit = NULL;
	struct binding *kept;

	if (type && !mc_field_map_find(&binding.fields, type, class, &misfit)) {
		if (binding.source == MC_SOURCE_OWN) {
			if (check_format(event, error))
				mc_fail(error,
					"%s. The trace is damaged, or of a newer format than %d",
					misfit->message, MEMCALLER_TRACE_FORMAT);
			return NULL;
		}
		mc_warn(reader->decoders.warnings, "unreadable-events", true,
			"Some events are left out: %s.", misfit->message);
		binding.fields.type = NULL;
	}
	binding.trace = describe_trace(reader, bt_stream_borrow_trace_const(stream));
	binding.has_clock = bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(stream));
	bt_event_class_get_ref(class);
	kept = g_memdup2(&binding, sizeof(binding));
	g_hash_table_insert(reader->bindings, (void *)class, kept);
	return kept;
}

static int64_t since_epoch(const bt_clock_snapshot *snapshot)
{
	int64_t ns = 0;

	if (bt_clock_snapshot_get_ns_from_origin(snapshot, &ns))
		bt_current_thread_clear_error();
	return CLAMP(ns, 0, MC_LATEST_NS);
}

static bool take_event(struct mc_reader *reader, const bt_message *message, GError **error)
{
	const bt_event *raw = bt_message_event_borrow_event_const(message);
	const struct binding *binding =
		g_hash_table_lookup(reader->bindings, bt_event_borrow_class_const(raw))
			?: bind(reader, raw, error);
	const char *bad;
	struct mc_moment now;
	struct mc_event event;

	reader->events++;
	if (!binding || !binding->fields.type)
		return binding;
	now = (struct mc_moment){ .session = binding->trace.session, .source = binding->source };
	if (binding->has_clock) {
		const bt_clock_snapshot *snapshot =
			bt_message_event_borrow_default_clock_snapshot_const(message);

		now.ns = since_epoch(snapshot);
		now.clock_ns = bt_clock_snapshot_get_value(snapshot);
	}
	mc_aggregator_advance(reader->aggregator, &now);
	event.trace = &binding->trace;
	event.now = &now;
	event.contradictory = false;
	event.format = MEMCALLER_TRACE_FORMAT;
	bad = mc_field_map_read(&binding->fields, raw, &event);
	if (event.format != MEMCALLER_TRACE_FORMAT && !check_format(raw, error))
		return false;
	if (!bad)
		event.type->take(&reader->decoders, &event);
	if ((bad || event.contradictory) && !reader->bad_events++)
		reader->first_bad_event = g_strdup_printf("%s%s%s", bad ?: "", bad ? " of " : "",
							  bt_event_class_get_name(binding->class));
	return true;
}

/* NULL for a channel that has nothing for us, whose losses don't matter. */
static struct mc_discards *discards_of(struct mc_reader *reader, const bt_stream *stream)
{
	const bt_stream_class *class = bt_stream_borrow_class_const(stream);
	struct mc_discards *discards = NULL;
	enum mc_source source;

	for (uint64_t i = 0; i < bt_stream_class_get_event_class_count(class); i++) {
		if (!type_of(event_name(class, i), &source))
			continue;
		discards = &reader->losses.discards[source];
		if (source == MC_SOURCE_OWN)
			break;
	}
	return discards;
}

static void take_discards(struct mc_reader *reader, const bt_message *message, bool of_events)
{
	struct mc_discards *discards = discards_of(
		reader, of_events ? bt_message_discarded_events_borrow_stream_const(message)
				  : bt_message_discarded_packets_borrow_stream_const(message));
	uint64_t count;

	if (!discards)
		return;
	if (of_events && bt_message_discarded_events_get_count(message, &count))
		discards->events += count;
	else if (!of_events && bt_message_discarded_packets_get_count(message, &count) &&
		 count <= INT64_MAX)
		discards->packets = mc_saturating_add(discards->packets, count);
	else
		discards->uncounted = true;
}

static void take_packet(struct mc_reader *reader, const bt_message *message)
{
	const bt_packet *packet = bt_message_packet_beginning_borrow_packet_const(message);
	const bt_stream *stream = bt_packet_borrow_stream_const(packet);
	int64_t *first = &reader->losses.first_packet_ns, ns;

	reader->packets++;
	if (!bt_stream_class_packets_have_beginning_default_clock_snapshot(
		    bt_stream_borrow_class_const(stream)))
		return;
	ns = since_epoch(bt_message_packet_beginning_borrow_default_clock_snapshot_const(message));
	*first = MIN(*first ?: ns, ns);
}

/* source.ctf.fs names a stream after its first file, and doesn't pass on a packet's number. */
static void take_stream(struct mc_reader *reader, const bt_message *message)
{
	const bt_stream *stream = bt_message_stream_beginning_borrow_stream_const(message);
	const char *name = bt_stream_get_name(stream);
	g_autofree char *folder = name && *name == '/' ? g_path_get_dirname(name) : NULL;
	struct mc_discards *discards = discards_of(reader, stream);

	if (!folder)
		return;
	mc_reader_add_folder(reader, folder);
	if (discards)
		discards->earlier_packets =
			mc_saturating_add(discards->earlier_packets, mc_first_packet_number(name));
}

static bool take_message(struct mc_reader *reader, const bt_message *message, GError **error)
{
	bt_message_type type = bt_message_get_type(message);

	if (type == BT_MESSAGE_TYPE_EVENT)
		return take_event(reader, message, error);
	if (type == BT_MESSAGE_TYPE_PACKET_BEGINNING)
		take_packet(reader, message);
	else if (type == BT_MESSAGE_TYPE_STREAM_BEGINNING)
		take_stream(reader, message);
	else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS ||
		 type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
		take_discards(reader, message, type == BT_MESSAGE_TYPE_DISCARDED_EVENTS);
	else if (type == BT_MESSAGE_TYPE_STREAM_END)
		/* Or a live session would keep every trace that it ever had. */
		g_hash_table_remove_all(reader->bindings);
	return true;
}

bt_message_iterator_next_status mc_reader_consume(struct mc_reader *reader,
						  bt_message_iterator *input, GError **error)
{
	bt_message_array_const messages;
	uint64_t count;
	bt_message_iterator_next_status status = bt_message_iterator_next(input, &messages, &count);
	bool taken = true;

	mc_watch_decoded();
	for (uint64_t i = 0; status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK && i < count; i++) {
		taken = taken && take_message(reader, messages[i], error);
		bt_message_put_ref(messages[i]);
	}
	return taken ? status : BT_MESSAGE_ITERATOR_NEXT_STATUS_ERROR;
}

void mc_reader_next_trace(struct mc_reader *reader)
{
	g_hash_table_remove_all(reader->bindings);
	finish_foreign_events(reader);
	mc_aggregator_next_trace(reader->aggregator);
}

bool mc_reader_publish(struct mc_reader *reader, bool running, GError **error)
{
	const struct mc_options *options = reader->options;

	mc_aggregator_publish(reader->aggregator, reader->symbolizer, running);
	if (!running)
		g_clear_pointer(&reader->aggregator, mc_aggregator_free);
	if (reader->bad_events)
		mc_profile_warn(reader->profile, "damaged-events", true,
				"The trace is damaged: %s event%s with values out of range %s left "
				"out (first: %s).",
				mc_count(reader->bad_events).text, mc_plural(reader->bad_events),
				reader->bad_events == 1 ? "is" : "are", reader->first_bad_event);
	if (options->perf_data &&
	    !mc_read_accesses(reader->profile, reader->symbolizer, options->perf_data, error)) {
		g_prefix_error(error, "cannot read %s: ", options->perf_data);
		return false;
	}
	if (options->perf_data && (options->window.from_ns || options->window.to_ns != INT64_MAX))
		mc_profile_warn(
			reader->profile, "accesses-whole-run", false,
			"--time doesn't apply to accesses, which are those of the whole run.");
	mc_profile_add_warnings(reader->profile, mc_symbolizer_warnings(reader->symbolizer));
	return true;
}

struct mc_profile *mc_reader_finish(struct mc_reader *reader, GError **error)
{
	finish_foreign_events(reader);
	if (!mc_aggregator_has_events(reader->aggregator) && !reader->bad_events &&
	    !reader->options->perf_data) {
		mc_fail(error,
			"there is nothing to report among %s event%s. Record with 'memcaller record', "
			"or enable memcaller's events: lttng enable-event -u 'memcaller:*'",
			mc_count(reader->events).text, mc_plural(reader->events));
		return NULL;
	}
	return mc_reader_publish(reader, false, error) ? g_steal_pointer(&reader->profile) : NULL;
}

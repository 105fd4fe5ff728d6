// SPDX-License-Identifier: MIT
#include "read/graph.h"

struct stream {
	bt_message_iterator *input;
	struct mc_salvage *salvage;
	uint64_t now; /* the clock at the latest message */
	bool began;
	bt_message_array_const messages; /* taken from the input, but not yet passed on */
	uint64_t count;
};

static bt_component_class_initialize_method_status
initialize(bt_self_component_filter *self,
	   bt_self_component_filter_configuration *configuration G_GNUC_UNUSED,
	   const bt_value *parameters G_GNUC_UNUSED, void *salvage)
{
	bt_self_component_port_input *input;

	bt_self_component_set_data(bt_self_component_filter_as_self_component(self), salvage);
	if (bt_self_component_filter_add_input_port(self, "in", NULL, &input) ||
	    bt_self_component_filter_add_output_port(self, "out", input, NULL))
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bt_message_iterator_class_initialize_method_status
open_stream(bt_self_message_iterator *self,
	    bt_self_message_iterator_configuration *configuration G_GNUC_UNUSED,
	    bt_self_component_port_output *output)
{
	bt_self_component_port_input *input = bt_self_component_port_get_data(
		bt_self_component_port_output_as_self_component_port(output));
	struct stream stream = {
		.salvage =
			bt_self_component_get_data(bt_self_message_iterator_borrow_component(self)),
	};

	if (bt_message_iterator_create_from_message_iterator(self, input, &stream.input))
		return BT_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	bt_self_message_iterator_set_data(self, g_memdup2(&stream, sizeof(stream)));
	return BT_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static void close_stream(bt_self_message_iterator *self)
{
	struct stream *stream = bt_self_message_iterator_get_data(self);

	while (stream->count)
		bt_message_put_ref(stream->messages[--stream->count]);
	bt_message_iterator_put_ref(stream->input);
	g_free(stream);
}

/* babeltrace2 has the same functions for discarded events and for discarded packets. */
#define DISCARDED_AT(what)                                                                         \
	static bt_message *discarded_##what##_at(bt_self_message_iterator *self,                   \
						 const bt_message *old, uint64_t now)              \
	{                                                                                          \
		const bt_stream *stream = bt_message_discarded_##what##_borrow_stream_const(old);  \
		bt_message *message = NULL;                                                        \
		uint64_t count;                                                                    \
                                                                                                   \
		if (bt_stream_class_discarded_##what##_have_default_clock_snapshots(               \
			    bt_stream_borrow_class_const(stream)))                                 \
			message =                                                                  \
				bt_message_discarded_##what##_create_with_default_clock_snapshots( \
					self, stream, now, now);                                   \
		if (message && bt_message_discarded_##what##_get_count(old, &count))               \
			bt_message_discarded_##what##_set_count(message, count);                   \
		return message;                                                                    \
	}

DISCARDED_AT(events)
DISCARDED_AT(packets)

static bool has_packet_times(const bt_packet *packet)
{
	const bt_stream_class *class =
		bt_stream_borrow_class_const(bt_packet_borrow_stream_const(packet));

	return bt_stream_class_packets_have_beginning_default_clock_snapshot(class) &&
	       bt_stream_class_packets_have_end_default_clock_snapshot(class);
}

/* The first packet keeps its time, which is when the stream began. */
static bt_message *packet_beginning_at(bt_self_message_iterator *self, struct stream *stream,
				       const bt_message *old)
{
	const bt_packet *packet = bt_message_packet_beginning_borrow_packet_const(old);

	if (!has_packet_times(packet))
		return NULL;
	if (!stream->began)
		stream->now = bt_clock_snapshot_get_value(
			bt_message_packet_beginning_borrow_default_clock_snapshot_const(old));
	stream->began = true;
	return bt_message_packet_beginning_create_with_default_clock_snapshot(self, packet,
									      stream->now);
}

/* Events keep their times, so the muxer still finds any that are out of order. */
static const bt_message *retime(bt_self_message_iterator *self, struct stream *stream,
				const bt_message *old)
{
	bt_message_type type = bt_message_get_type(old);
	bt_message *new = NULL;

	if (type == BT_MESSAGE_TYPE_PACKET_BEGINNING)
		new = packet_beginning_at(self, stream, old);
	else if (!stream->began)
		return old;
	else if (type == BT_MESSAGE_TYPE_EVENT)
		stream->now = bt_clock_snapshot_get_value(
			bt_message_event_borrow_default_clock_snapshot_const(old));
	else if (type == BT_MESSAGE_TYPE_PACKET_END)
		new = bt_message_packet_end_create_with_default_clock_snapshot(
			self, bt_message_packet_end_borrow_packet_const(old), stream->now);
	else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS)
		new = discarded_events_at(self, old, stream->now);
	else if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
		new = discarded_packets_at(self, old, stream->now);
	if (new)
		bt_message_put_ref(old);
	return new ?: old;
}

static bt_message_iterator_class_next_method_status next(bt_self_message_iterator *self,
							 bt_message_array_const messages,
							 uint64_t capacity, uint64_t *count)
{
	struct stream *stream = bt_self_message_iterator_get_data(self);
	bt_message_iterator_next_status status = BT_MESSAGE_ITERATOR_NEXT_STATUS_OK;

	if (!stream->count)
		status = bt_message_iterator_next(stream->input, &stream->messages, &stream->count);
	if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK)
		stream->count = 0;
	if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_ERROR) {
		bt_current_thread_clear_error();
		stream->salvage->failed_streams++;
		return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_END;
	}
	for (*count = 0; *count < capacity && stream->count; stream->count--) {
		const bt_message *message = *stream->messages++;

		messages[(*count)++] =
			stream->salvage->retime ? retime(self, stream, message) : message;
	}
	return (bt_message_iterator_class_next_method_status)status;
}

bt_component_class_filter *mc_salvage_class_new(void)
{
	bt_message_iterator_class *iterators = bt_message_iterator_class_create(next);
	bt_component_class_filter *class;

	if (!iterators)
		return NULL;
	bt_message_iterator_class_set_initialize_method(iterators, open_stream);
	bt_message_iterator_class_set_finalize_method(iterators, close_stream);
	class = bt_component_class_filter_create("salvage", iterators);
	bt_message_iterator_class_put_ref(iterators);
	if (class)
		bt_component_class_filter_set_initialize_method(class, initialize);
	return class;
}

// SPDX-License-Identifier: MIT
#include "plugin/salvage.h"

#include <glib.h>

struct stream {
	bt_message_iterator *input;
	unsigned int *failures;
	bt_message_array_const messages; /* taken from the input, but not yet passed on */
	uint64_t count;
};

static bt_component_class_initialize_method_status
initialize(bt_self_component_filter *self,
	   bt_self_component_filter_configuration *configuration G_GNUC_UNUSED,
	   const bt_value *parameters G_GNUC_UNUSED, void *failures)
{
	bt_self_component_port_input *input;

	bt_self_component_set_data(bt_self_component_filter_as_self_component(self), failures);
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
		.failures =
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
		++*stream->failures;
		return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_END;
	}
	for (*count = 0; *count < capacity && stream->count; stream->count--)
		messages[(*count)++] = *stream->messages++;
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

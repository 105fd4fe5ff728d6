// SPDX-License-Identifier: MIT
/* sink.memcaller.callers takes the report's options as parameters, and writes the report. */

/* babeltrace2 finds a plugin by symbols that its macros don't mark as exported. */
#pragma GCC visibility push(default)
#include <babeltrace2/babeltrace.h>

BT_PLUGIN_MODULE();
#pragma GCC visibility pop

#include "common/names.h"
#include "explain/explain.h"
#include "plugin/spelling.h"
#include "read/reader.h"
#include "report/report.h"

struct sink {
	struct mc_options *options;
	struct mc_reader *reader;
	bt_message_iterator *input;
	bool owes_report;
};

static struct sink *sink_of(bt_self_component_sink *self)
{
	return bt_self_component_get_data(bt_self_component_sink_as_self_component(self));
}

static void free_sink(struct sink *sink)
{
	bt_message_iterator_put_ref(sink->input);
	if (sink->reader)
		mc_reader_free(sink->reader);
	mc_options_free(sink->options);
	g_free(sink);
}

static void append_cause(bt_self_component_sink *self, const GError *error)
{
	g_autofree char *spelled = mc_spell_as_parameters(error->message);
	g_autofree char *text = mc_printable(spelled);

	BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT(
		bt_self_component_sink_as_self_component(self), "%s", text);
}

/* A parameter is what the flag's argument would be. An array repeats the flag. */
static bool set_parameter(struct mc_options *options, const char *name, const bt_value *value,
			  GError **error)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	switch (bt_value_get_type(value)) {
	case BT_VALUE_TYPE_STRING:
		return mc_options_set(options, name, bt_value_string_get(value), error);
	case BT_VALUE_TYPE_BOOL:
		return mc_options_set(options, name, bt_value_bool_get(value) ? "true" : "false",
				      error);
	case BT_VALUE_TYPE_SIGNED_INTEGER:
		g_snprintf(text, sizeof(text), "%" G_GINT64_FORMAT,
			   bt_value_integer_signed_get(value));
		return mc_options_set(options, name, text, error);
	case BT_VALUE_TYPE_UNSIGNED_INTEGER:
		g_snprintf(text, sizeof(text), "%" G_GUINT64_FORMAT,
			   bt_value_integer_unsigned_get(value));
		return mc_options_set(options, name, text, error);
	case BT_VALUE_TYPE_REAL:
		g_ascii_dtostr(text, sizeof(text), bt_value_real_get(value));
		return mc_options_set(options, name, text, error);
	case BT_VALUE_TYPE_ARRAY:
		for (uint64_t i = 0; i < bt_value_array_get_length(value); i++) {
			if (!set_parameter(options, name,
					   bt_value_array_borrow_element_by_index_const(value, i),
					   error))
				return false;
		}
		return true;
	default:
		return mc_fail(error, "the parameter '%s' must be a string, a number or a boolean",
			       name);
	}
}

struct parameters {
	struct mc_options *options;
	GError **error;
};

static bt_value_map_foreach_entry_const_func_status
take_parameter(const char *key, const bt_value *value, void *data)
{
	const struct parameters *parameters = data;
	g_autofree char *name = g_strdelimit(g_strdup(key), "_", '-');

	if (!set_parameter(parameters->options, name, value, parameters->error))
		return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_INTERRUPT;
	return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_OK;
}

static bool configure(struct sink *sink, const bt_value *values, GError **error)
{
	struct parameters parameters = { sink->options = mc_options_new(), error };

	if (bt_value_map_foreach_entry_const(values, take_parameter, &parameters) ||
	    !mc_report_check(sink->options, stdout, error))
		return false;
	sink->options->reword = mc_spell_as_parameters;
	sink->reader = mc_reader_new(sink->options);
	return true;
}

static bt_component_class_get_supported_mip_versions_method_status
mip_versions(bt_self_component_class_sink *class G_GNUC_UNUSED,
	     const bt_value *parameters G_GNUC_UNUSED, void *data G_GNUC_UNUSED,
	     bt_logging_level level G_GNUC_UNUSED, bt_integer_range_set_unsigned *versions)
{
	if (bt_integer_range_set_unsigned_add_range(versions, 0, MC_GREATEST_MIP))
		return BT_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD_STATUS_MEMORY_ERROR;
	return BT_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD_STATUS_OK;
}

static bt_component_class_initialize_method_status
initialize(bt_self_component_sink *self,
	   bt_self_component_sink_configuration *configuration G_GNUC_UNUSED,
	   const bt_value *parameters, void *data G_GNUC_UNUSED)
{
	struct sink *sink = g_new0(struct sink, 1);
	g_autoptr(GError) error = NULL;

	if (!configure(sink, parameters, &error) ||
	    bt_self_component_sink_add_input_port(self, "in", NULL, NULL)) {
		if (error)
			append_cause(self, error);
		free_sink(sink);
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	bt_self_component_set_data(bt_self_component_sink_as_self_component(self), sink);
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bt_component_class_sink_graph_is_configured_method_status
graph_is_configured(bt_self_component_sink *self)
{
	bt_self_component_port_input *port =
		bt_self_component_sink_borrow_input_port_by_index(self, 0);
	struct sink *sink = sink_of(self);
	g_autoptr(GError) error = NULL;

	if (!bt_port_is_connected(bt_port_input_as_port_const(
		    bt_self_component_port_input_as_port_input(port)))) {
		mc_fail(&error, "the port 'in' is not connected");
		append_cause(self, error);
	} else if (!bt_message_iterator_create_from_sink_component(self, port, &sink->input)) {
		sink->owes_report = true;
		return BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_OK;
	}
	return BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_ERROR;
}

static bool report(struct sink *sink, GError **error)
{
	g_autoptr(mc_profile_t) profile = mc_reader_finish(sink->reader, error);

	if (!profile || !mc_explain(profile, sink->options, error))
		return false;
	mc_spell_profile(profile);
	return mc_report_write(profile, sink->options, stdout, error);
}

static bt_component_class_sink_consume_method_status consume(bt_self_component_sink *self)
{
	struct sink *sink = sink_of(self);
	g_autoptr(GError) error = NULL;
	bt_message_iterator_next_status status =
		mc_reader_consume(sink->reader, sink->input, &error);

	if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END && sink->owes_report)
		report(sink, &error);
	sink->owes_report &= !error && status != BT_MESSAGE_ITERATOR_NEXT_STATUS_END;
	/* Each status of the one enum has the value of its namesake in the other. */
	if (!error)
		return (int)status;
	append_cause(self, error);
	return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
}

/* A graph that is interrupted, or whose source fails, never ends: it is only destroyed. */
static void finalize(bt_self_component_sink *self)
{
	struct sink *sink = sink_of(self);
	g_autoptr(GError) error = NULL;

	if (sink->owes_report && mc_aggregator_has_events(sink->reader->aggregator)) {
		mc_warn(&sink->reader->losses.warnings, "interrupted", true,
			"Reading was interrupted, so later events are missing.");
		if (!report(sink, &error)) {
			g_autofree char *text = mc_printable(error->message);

			fprintf(stderr, "memcaller: %s\n", text);
		}
	}
	free_sink(sink);
}

BT_PLUGIN(memcaller);
BT_PLUGIN_DESCRIPTION("Find the code behind copies, allocations, mappings, I/O and faults");
BT_PLUGIN_AUTHOR("The memcaller authors");
BT_PLUGIN_LICENSE("MIT");

BT_PLUGIN_SINK_COMPONENT_CLASS(callers, consume);
BT_PLUGIN_SINK_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(callers, mip_versions);
BT_PLUGIN_SINK_COMPONENT_CLASS_INITIALIZE_METHOD(callers, initialize);
BT_PLUGIN_SINK_COMPONENT_CLASS_GRAPH_IS_CONFIGURED_METHOD(callers, graph_is_configured);
BT_PLUGIN_SINK_COMPONENT_CLASS_FINALIZE_METHOD(callers, finalize);
BT_PLUGIN_SINK_COMPONENT_CLASS_DESCRIPTION(callers, "Add up calls by stack and write a report.");
BT_PLUGIN_SINK_COMPONENT_CLASS_HELP(callers,
				    "Its parameters are the options of 'memcaller report'.\n"
				    "See the babeltrace2-sink.memcaller.callers(7) manual page.");

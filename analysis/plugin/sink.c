// SPDX-License-Identifier: MIT
/* sink.memcaller.callers takes the report's options as parameters, and writes the report. */

/* babeltrace2 finds a plugin by symbols that its macros don't mark as exported. */
#pragma GCC visibility push(default)
#include <babeltrace2/babeltrace.h>

BT_PLUGIN_MODULE();
#pragma GCC visibility pop

#include "explain/explain.h"
#include "read/reader.h"
#include "report/report.h"

struct sink {
	struct mc_options *options;
	struct mc_reader *reader;
	bt_message_iterator *input;
	GError *refusal; /* of a parameter */
	bool owes_report;
};

static struct sink *sink_of(bt_self_component_sink *self)
{
	return bt_self_component_get_data(bt_self_component_sink_as_self_component(self));
}

static void free_sink(struct sink *sink)
{
	bt_message_iterator_put_ref(sink->input);
	g_clear_pointer(&sink->reader, mc_reader_free);
	g_clear_error(&sink->refusal);
	mc_options_free(sink->options);
	g_free(sink);
}

/* Messages name the command's flags, and the sink's user has parameters instead. */
/* A quoted command keeps its own flags. */
#define COMMAND "['`](?:lttng|perf|memcaller) [^'`]*['`]"
#define FLAG "(?<![^ ('])--([a-z][a-z-]*)(?: ([0-9][0-9.]*(?:,[0-9.]*(?='))?|[a-z_]+))?"

static bool is_option(const char *name)
{
	for (const struct mc_option *option = mc_option_table; option->name; option++)
		if (!strcmp(name, option->name))
			return true;
	return false;
}

/* The word after a flag may as well be the rest of the sentence. */
static bool is_value(const char *word)
{
	return g_ascii_isdigit(*word) || mc_kind_find(word) >= 0 || mc_metric_find(word) >= 0;
}

static gboolean respell(const GMatchInfo *match, GString *result, void *unused G_GNUC_UNUSED)
{
	g_auto(GStrv) parts = g_match_info_fetch_all(match);
	const char *name = parts[1], *word = name ? parts[2] : NULL;

	if (!name || !is_option(name))
		g_string_append(result, parts[0]);
	else if (!word || !is_value(word))
		g_string_append_printf(result, "-p %s", parts[0] + strlen("--"));
	else
		g_string_append_printf(result, strchr(word, ',') ? "-p %s=\"%s\"" : "-p %s=%s",
				       name, word);
	return FALSE;
}

/* "--top 5" becomes "-p top=5", and so on for each option of a report. Free the result. */
static char *spell_as_parameters(const char *text)
{
	g_autoptr(GRegex) flags = g_regex_new(COMMAND "|" FLAG, G_REGEX_RAW, 0, NULL);

	return g_regex_replace_eval(flags, text, -1, 0, 0, respell, NULL, NULL) ?: g_strdup(text);
}

static const char *spelled(struct mc_profile *profile, const char *text)
{
	g_autofree char *changed = spell_as_parameters(text ?: "");

	return mc_profile_string(profile, changed);
}

/* The same for the profile's warnings, notes and advice. */
static void spell_profile(struct mc_profile *profile)
{
	struct mc_warnings warnings = profile->warnings;

	profile->span_note = spelled(profile, profile->span_note);
	profile->warnings = (struct mc_warnings){ 0 };
	for (unsigned int i = 0; i < warnings.count; i++)
		mc_warn(&profile->warnings, warnings.items[i].id, warnings.items[i].lossy, "%s",
			spelled(profile, warnings.items[i].text) ?: "");
	mc_warnings_clear(&warnings);
	mc_for_each_item(struct mc_finding, finding, profile->findings)
		finding->advice = spelled(profile, finding->advice);
}

static void append_cause(bt_self_component_sink *self, const GError *error)
{
	g_autofree char *spelled = spell_as_parameters(error->message);
	g_autofree char *text = mc_printable(spelled);

	BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT(
		bt_self_component_sink_as_self_component(self), "%s", text);
}

/* A parameter is what the flag's argument would be. An array repeats the flag. */
static bool set_parameter(struct mc_options *options, const char *name, const bt_value *value,
			  GError **error)
{
	char number[G_ASCII_DTOSTR_BUF_SIZE];
	const char *text = number;

	if (bt_value_is_array(value)) {
		for (uint64_t i = 0; i < bt_value_array_get_length(value); i++) {
			if (!set_parameter(options, name,
					   bt_value_array_borrow_element_by_index_const(value, i),
					   error))
				return false;
		}
		return true;
	}
	if (bt_value_is_string(value))
		text = bt_value_string_get(value);
	else if (bt_value_is_bool(value))
		text = bt_value_bool_get(value) ? "true" : "false";
	else if (bt_value_is_signed_integer(value))
		sprintf(number, "%" G_GINT64_FORMAT, bt_value_integer_signed_get(value));
	else if (bt_value_is_unsigned_integer(value))
		sprintf(number, "%" G_GUINT64_FORMAT, bt_value_integer_unsigned_get(value));
	else if (bt_value_is_real(value))
		g_ascii_dtostr(number, sizeof(number), bt_value_real_get(value));
	else
		return mc_fail(error, "the parameter '%s' must be a string, a number or a boolean",
			       name);
	return mc_option_set(mc_option_table, options, name, text, error);
}

static bt_value_map_foreach_entry_const_func_status
take_parameter(const char *key, const bt_value *value, void *data)
{
	struct sink *sink = data;
	g_autofree char *name = g_strdelimit(g_strdup(key), "_", '-');

	if (!set_parameter(sink->options, name, value, &sink->refusal))
		return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_INTERRUPT;
	return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_OK;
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

	sink->options = mc_options_new();
	if (bt_value_map_foreach_entry_const(parameters, take_parameter, sink) ||
	    !mc_report_check(sink->options, stdout, &sink->refusal) ||
	    bt_self_component_sink_add_input_port(self, "in", NULL, NULL)) {
		if (sink->refusal)
			append_cause(self, sink->refusal);
		free_sink(sink);
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	sink->options->reword = spell_as_parameters;
	sink->reader = mc_reader_new(sink->options);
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
	spell_profile(profile);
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
		if (!report(sink, &error))
			mc_complain("%s", error->message);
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

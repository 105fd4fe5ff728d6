// SPDX-License-Identifier: MIT
#include "read/graph.h"

#include <string.h>

#include "plugin/sink.h"

#define QUIET BT_LOGGING_LEVEL_NONE

/* Loaded once, since finding a plugin opens every one that is installed. */
static struct {
	const bt_plugin_set *all;
	const bt_plugin *ctf;
	const bt_component_class_filter *muxer;
	bt_component_class_filter *salvage;
	bt_component_class_sink *sink;
} classes;

bool mc_graph_fail(GError **error)
{
	const bt_error *failure = bt_current_thread_take_error();
	const bt_error_cause *root = failure && bt_error_get_cause_count(failure)
					     ? bt_error_borrow_cause_by_index(failure, 0)
					     : NULL;
	const char *message = root ? bt_error_cause_get_message(root) : "unknown error";
	/* What follows the first sentence is for debugging babeltrace2. */
	const char *details = strchr(message, '=');
	size_t length = strlen(message);

	if (root && bt_error_cause_get_actor_type(root) == BT_ERROR_CAUSE_ACTOR_TYPE_COMPONENT &&
	    bt_error_cause_component_actor_get_component_class_type(root) ==
		    BT_COMPONENT_CLASS_TYPE_SINK) {
		mc_fail(error, "%s", message);
	} else {
		if (details && g_strrstr_len(message, details - message, ": "))
			length = g_strrstr_len(message, details - message, ": ") - message;
		length -= length && message[length - 1] == '.';
		g_set_error(error, MC_GRAPH_ERROR, 0, "%.*s", (int)length, message);
	}
	if (failure)
		bt_error_release(failure);
	return false;
}

static void find_plugins(void)
{
	/* Only the system's folder, or the one that babeltrace2's variable names. */
	if (bt_plugin_find_all(BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &classes.all)) {
		bt_current_thread_clear_error();
		return;
	}
	for (uint64_t i = 0; i < bt_plugin_set_get_plugin_count(classes.all); i++) {
		const bt_plugin *plugin =
			bt_plugin_set_borrow_plugin_by_index_const(classes.all, i);

		if (!classes.ctf && !strcmp(bt_plugin_get_name(plugin), "ctf"))
			classes.ctf = plugin;
		if (!classes.muxer && !strcmp(bt_plugin_get_name(plugin), "utils"))
			classes.muxer = bt_plugin_borrow_filter_component_class_by_name_const(
				plugin, "muxer");
	}
}

static bool load_classes(GError **error)
{
	if (classes.sink)
		return true;
	if (!g_getenv("LIBBABELTRACE2_INIT_LOG_LEVEL"))
		bt_logging_set_global_level(QUIET);
	find_plugins();
	if (!classes.ctf || !classes.muxer)
		return mc_fail(error, "babeltrace2's ctf and utils plugins are missing. On Debian: "
				      "apt-get install babeltrace2");
	classes.salvage = mc_salvage_class_new();
	classes.sink =
		classes.salvage ? bt_component_class_sink_create("callers", mc_sink_consume) : NULL;
	if (!classes.sink)
		return mc_graph_fail(error);
	bt_component_class_sink_set_initialize_method(classes.sink, mc_sink_initialize);
	bt_component_class_sink_set_graph_is_configured_method(classes.sink,
							       mc_sink_graph_is_configured);
	bt_component_class_sink_set_finalize_method(classes.sink, mc_sink_finalize);
	return true;
}

static const bt_component_source *add_source(bt_graph *graph, const struct mc_graph_source *source)
{
	const bt_component_class_source *class =
		bt_plugin_borrow_source_component_class_by_name_const(classes.ctf,
								      source->class_name);
	bt_value *parameters = bt_value_map_create(), *inputs = NULL;
	const bt_component_source *component = NULL;
	bool failed = !class || !parameters ||
		      bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs);

	for (unsigned int i = 0; !failed && i < source->inputs->len; i++)
		failed = bt_value_array_append_string_element(inputs, source->inputs->pdata[i]);
	if (!failed && source->if_no_session)
		failed = bt_value_map_insert_string_entry(parameters, "session-not-found-action",
							  source->if_no_session);
	failed = failed || bt_graph_add_source_component(graph, class, "source", parameters, QUIET,
							 &component);
	bt_value_put_ref(parameters);
	return failed ? NULL : component;
}

static const bt_port_output *through_salvage(bt_graph *graph, const bt_port_output *port,
					     uint64_t number, struct mc_salvage *salvage)
{
	g_autofree char *name = g_strdup_printf("salvage-%" G_GUINT64_FORMAT, number);
	const bt_component_filter *filter;

	if (bt_graph_add_filter_component_with_initialize_method_data(
		    graph, classes.salvage, name, NULL, salvage, QUIET, &filter) ||
	    bt_graph_connect_ports(graph, port,
				   bt_component_filter_borrow_input_port_by_index_const(filter, 0),
				   NULL))
		return NULL;
	return bt_component_filter_borrow_output_port_by_index_const(filter, 0);
}

static bool fill_graph(bt_graph *graph, const struct mc_graph_source *from,
		       struct mc_reader *reader)
{
	const bt_component_source *source = add_source(graph, from);
	const bt_component_filter *muxer;
	const bt_component_sink *sink;

	if (!source ||
	    bt_graph_add_filter_component(graph, classes.muxer, "muxer", NULL, QUIET, &muxer) ||
	    bt_graph_add_sink_component_with_initialize_method_data(graph, classes.sink, "callers",
								    NULL, reader, QUIET, &sink))
		return false;
	for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++) {
		const bt_port_output *port =
			bt_component_source_borrow_output_port_by_index_const(source, i);

		if (from->salvage)
			port = through_salvage(graph, port, i, from->salvage);
		/* The muxer grows a port for each one that is connected. */
		if (!port ||
		    bt_graph_connect_ports(
			    graph, port,
			    bt_component_filter_borrow_input_port_by_index_const(muxer, i), NULL))
			return false;
	}
	return !bt_graph_connect_ports(
		graph, bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
		bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL);
}

bt_graph *mc_graph_new(const struct mc_graph_source *source, struct mc_reader *reader,
		       GError **error)
{
	bt_graph *graph;

	if (!load_classes(error))
		return NULL;
	graph = bt_graph_create(MC_GREATEST_MIP);
	if (graph && fill_graph(graph, source, reader))
		return graph;
	mc_graph_fail(error);
	bt_graph_put_ref(graph);
	return NULL;
}

// SPDX-License-Identifier: MIT
#include "read/graph.h"

#include <string.h>

#include "read/watch.h"

#define QUIET BT_LOGGING_LEVEL_NONE

/* Loaded once, since finding a plugin opens every one that is installed. */
static struct {
	const bt_plugin_set *all;
	const bt_plugin *ctf;
	const bt_component_class_filter *muxer;
	bt_component_class_filter *salvage;
} classes;

struct mc_graph {
	bt_graph *graph;
	struct mc_reader *reader;
	GError *refusal; /* the reader's */
};

/* Makes an error of babeltrace2's into ours. Returns false. */
static bool take_error(GError **error)
{
	const bt_error *failure = bt_current_thread_take_error();
	const bt_error_cause *root = failure && bt_error_get_cause_count(failure)
					     ? bt_error_borrow_cause_by_index(failure, 0)
					     : NULL;
	const char *message = root ? bt_error_cause_get_message(root) : "unknown error";
	/* What follows the first sentence is for debugging babeltrace2. */
	const char *details = strchr(message, '=');
	size_t length = strlen(message);

	if (details && g_strrstr_len(message, details - message, ": "))
		length = g_strrstr_len(message, details - message, ": ") - message;
	length -= length && message[length - 1] == '.';
	g_set_error(error, MC_GRAPH_ERROR, 0, "%.*s", (int)length, message);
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
	if (classes.salvage)
		return true;
	if (!g_getenv("LIBBABELTRACE2_INIT_LOG_LEVEL"))
		bt_logging_set_global_level(QUIET);
	find_plugins();
	if (!classes.ctf || !classes.muxer)
		return mc_fail(error, "babeltrace2's ctf and utils plugins are missing. On Debian: "
				      "apt-get install babeltrace2");
	classes.salvage = mc_salvage_class_new();
	return classes.salvage || take_error(error);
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

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *input,
								  void *data)
{
	struct mc_graph *graph = data;

	/* Each status of the one enum has the value of its namesake in the other. */
	return (int)mc_reader_consume(graph->reader, input, &graph->refusal);
}

static bool fill_graph(bt_graph *graph, const struct mc_graph_source *from, struct mc_graph *owner)
{
	const bt_component_source *source = add_source(graph, from);
	const bt_component_filter *muxer;
	const bt_component_sink *sink;

	if (!source ||
	    bt_graph_add_filter_component(graph, classes.muxer, "muxer", NULL, QUIET, &muxer) ||
	    bt_graph_add_simple_sink_component(graph, "reader", NULL, consume, NULL, owner, &sink))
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

static bool may_step(GError **error)
{
	const char *harm = mc_watch_step();

	if (harm)
		g_set_error_literal(error, MC_GRAPH_ERROR, 0, harm);
	return !harm;
}

struct mc_graph *mc_graph_new(const struct mc_graph_source *source, struct mc_reader *reader,
			      GError **error)
{
	struct mc_graph *graph;

	if (!load_classes(error) || !may_step(error))
		return NULL;
	graph = g_new(struct mc_graph, 1);
	*graph = (struct mc_graph){ bt_graph_create(MC_GREATEST_MIP), reader, NULL };
	if (graph->graph && fill_graph(graph->graph, source, graph))
		return graph;
	take_error(error);
	mc_graph_free(graph);
	return NULL;
}

void mc_graph_free(struct mc_graph *graph)
{
	bt_graph_put_ref(graph->graph);
	g_free(graph);
}

enum mc_live_status mc_graph_step(struct mc_graph *graph, GError **error)
{
	if (!may_step(error))
		return MC_LIVE_FAILED;
	switch (bt_graph_run_once(graph->graph)) {
	case BT_GRAPH_RUN_ONCE_STATUS_OK:
		return MC_LIVE_MORE;
	case BT_GRAPH_RUN_ONCE_STATUS_AGAIN:
		return MC_LIVE_IDLE;
	case BT_GRAPH_RUN_ONCE_STATUS_END:
		return MC_LIVE_ENDED;
	default:
		take_error(graph->refusal ? NULL : error);
		if (graph->refusal)
			g_propagate_error(error, g_steal_pointer(&graph->refusal));
		return MC_LIVE_FAILED;
	}
}

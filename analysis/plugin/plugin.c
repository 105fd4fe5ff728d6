// SPDX-License-Identifier: MIT
/* babeltrace2 finds a plugin by symbols that its macros don't mark as exported. */
#pragma GCC visibility push(default)
#include <babeltrace2/babeltrace.h>

BT_PLUGIN_MODULE();
#pragma GCC visibility pop

#include "plugin/sink.h"

BT_PLUGIN(memcaller);
BT_PLUGIN_DESCRIPTION("Find the code behind copies, allocations, mappings, I/O and faults");
BT_PLUGIN_AUTHOR("The memcaller authors");
BT_PLUGIN_LICENSE("MIT");

BT_PLUGIN_SINK_COMPONENT_CLASS(callers, mc_sink_consume);
BT_PLUGIN_SINK_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(callers, mc_sink_mip_versions);
BT_PLUGIN_SINK_COMPONENT_CLASS_INITIALIZE_METHOD(callers, mc_sink_initialize);
BT_PLUGIN_SINK_COMPONENT_CLASS_GRAPH_IS_CONFIGURED_METHOD(callers, mc_sink_graph_is_configured);
BT_PLUGIN_SINK_COMPONENT_CLASS_FINALIZE_METHOD(callers, mc_sink_finalize);
BT_PLUGIN_SINK_COMPONENT_CLASS_DESCRIPTION(callers, "Add up calls by stack and write a report.");
BT_PLUGIN_SINK_COMPONENT_CLASS_HELP(callers,
				    "Its parameters are the options of 'memcaller report'.\n"
				    "See the babeltrace2-sink.memcaller.callers(7) manual page.");

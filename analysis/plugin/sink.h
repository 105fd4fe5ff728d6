/* SPDX-License-Identifier: MIT */
/*
 * The methods of sink.memcaller.callers. Under the babeltrace2 command it takes the report's
 * options as parameters, and writes the report. Given a struct mc_reader as its initialization
 * data, it only feeds that.
 */
#ifndef MC_PLUGIN_SINK_H
#define MC_PLUGIN_SINK_H

#include <babeltrace2/babeltrace.h>

bt_component_class_get_supported_mip_versions_method_status
mc_sink_mip_versions(bt_self_component_class_sink *class, const bt_value *parameters, void *data,
		     bt_logging_level level, bt_integer_range_set_unsigned *versions);
bt_component_class_initialize_method_status
mc_sink_initialize(bt_self_component_sink *self,
		   bt_self_component_sink_configuration *configuration, const bt_value *parameters,
		   void *reader);
bt_component_class_sink_graph_is_configured_method_status
mc_sink_graph_is_configured(bt_self_component_sink *self);
bt_component_class_sink_consume_method_status mc_sink_consume(bt_self_component_sink *self);
void mc_sink_finalize(bt_self_component_sink *self);

#endif /* MC_PLUGIN_SINK_H */

/* SPDX-License-Identifier: MIT */
/*
 * A filter that ends a stream where its source fails. A cut stream stops in the middle of an event,
 * and that must not cost the other streams their later events.
 */
#ifndef MC_PLUGIN_SALVAGE_H
#define MC_PLUGIN_SALVAGE_H

#include <babeltrace2/babeltrace.h>

/* Its initialization data is an unsigned int, which counts the streams that it ended. */
bt_component_class_filter *mc_salvage_class_new(void);

#endif /* MC_PLUGIN_SALVAGE_H */

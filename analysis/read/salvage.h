/* SPDX-License-Identifier: MIT */
/*
 * A filter for a stream that the muxer would refuse. It ends the stream where its source fails: a
 * cut one stops in the middle of an event, which must not cost the others their later events.
 */
#ifndef MC_READ_SALVAGE_H
#define MC_READ_SALVAGE_H

#include <babeltrace2/babeltrace.h>
#include <stdbool.h>

struct mc_salvage {
	/* Old LTTng wrote packets whose times overlap. Give each the time of the event before. */
	bool retime;
	unsigned int failed_streams;
};

/* Its initialization data is a struct mc_salvage. */
bt_component_class_filter *mc_salvage_class_new(void);

#endif /* MC_READ_SALVAGE_H */

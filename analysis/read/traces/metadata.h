/* SPDX-License-Identifier: MIT */
/*
 * Checks that CTF metadata is whole, since babeltrace 2.0 spins on some that is cut, and picks a
 * few facts out of its text. Parsing it is left to babeltrace2.
 */
#ifndef MC_READ_TRACES_METADATA_H
#define MC_READ_TRACES_METADATA_H

#include <stdint.h>

#include "common/error.h"

#define MC_UUID_TEXT 37

/* The header that each of a stream's packets starts with. */
enum mc_packet_layout {
	MC_PACKETS_UNKNOWN, /* not LTTng's, so such a stream is neither checked nor repaired */
	MC_PACKETS_LTTNG_2_1,
	MC_PACKETS_LTTNG_2_8, /* adds the stream's instance and the packet's number; CTF 2 too */
};

struct mc_metadata {
	char uuid[MC_UUID_TEXT]; /* or "" */
	bool ctf2;
	int64_t clock_offset_ns;
	enum mc_packet_layout layout;
};

/* Takes the file's bytes, in packets or as plain text. */
bool mc_metadata_check(struct mc_metadata *metadata, const uint8_t *bytes, size_t size,
		       GError **error);

#endif /* MC_READ_TRACES_METADATA_H */

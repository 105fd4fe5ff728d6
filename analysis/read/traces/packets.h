/* SPDX-License-Identifier: MIT */
/* Walks a stream's packets by their headers, and checks or writes LTTng's index of them. */
#ifndef MC_READ_TRACES_PACKETS_H
#define MC_READ_TRACES_PACKETS_H

#include "read/traces/metadata.h"

struct mc_packet_header {
	uint64_t offset; /* in the file */
	uint32_t magic, stream_id;
	uint64_t begin, end, content_bits, bits, number;
};

static inline const struct mc_packet_header *mc_packet_at(const GArray *packets, unsigned int index)
{
	return &g_array_index(packets, struct mc_packet_header, index);
}

enum mc_stream_state {
	MC_STREAM_WHOLE,
	MC_STREAM_CUT, /* it stops inside a packet, or runs into zeros */
	MC_STREAM_DAMAGED,
};

/*
 * Appends each header that is whole. Unless the stream is whole too, "sound_size" is where the
 * first packet that isn't begins. The layout must be known.
 */
enum mc_stream_state mc_packets_scan(enum mc_packet_layout layout, int fd, uint64_t size,
				     GArray *packets, uint64_t *sound_size);

bool mc_packets_overlap(const GArray *packets);

/* How many packets came before the first in this file of LTTng's; 0 if that isn't known. */
uint64_t mc_first_packet_number(const char *path);

/* Whether babeltrace2 would either ignore the index or be led by it to these packets. */
bool mc_index_is_harmless(const GArray *packets, const uint8_t *index, size_t size);

/* An index whose last packet reaches exactly to the end of the file, as babeltrace2 demands. */
GByteArray *mc_index_new(const GArray *packets, uint64_t file_size);

#endif /* MC_READ_TRACES_PACKETS_H */

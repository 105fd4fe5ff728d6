/* SPDX-License-Identifier: MIT */
/*
 * As much of CTF's metadata as it takes to check a trace. babeltrace 2.0 spins for ever on some
 * cut or damaged files, so none reaches it unchecked.
 */
#ifndef MC_READ_TRACES_METADATA_H
#define MC_READ_TRACES_METADATA_H

#include <stdint.h>

#include "common/error.h"

#define MC_UUID_TEXT 37
#define MC_MAX_HEADER_SIZE 1024
#define MC_CTF2_SEPARATOR 0x1e /* before each of its JSON objects */

enum mc_packet_field {
	MC_PACKET_MAGIC,
	MC_PACKET_STREAM_ID,
	MC_PACKET_BEGIN,
	MC_PACKET_END,
	MC_PACKET_CONTENT_BITS,
	MC_PACKET_BITS,
	MC_PACKET_DISCARDED,
	MC_PACKET_SEQUENCE,
	MC_PACKET_FIELD_COUNT
};

struct mc_metadata {
	char uuid[MC_UUID_TEXT]; /* or "" */
	bool ctf2;
	bool big_endian;
	int64_t clock_offset_ns;
	GArray *stream_ids; /* uint64_t */
	/* The header and context that every packet starts with, in bytes. 0 if not understood. */
	unsigned int header_size;
	struct mc_packet_place {
		unsigned int offset;
		unsigned int size; /* 0 if there is no such field */
	} places[MC_PACKET_FIELD_COUNT];
};

/* Takes the file's bytes, in packets or as plain text. Clear the result even after a failure. */
bool mc_metadata_parse(struct mc_metadata *metadata, const uint8_t *bytes, size_t size,
		       GError **error);
void mc_metadata_clear(struct mc_metadata *metadata);

/* The same for the text alone, of CTF 1.8 and of CTF 2. */
bool mc_tsdl_parse(struct mc_metadata *metadata, const char *text, GError **error);
bool mc_ctf2_parse(struct mc_metadata *metadata, const char *text, GError **error);

unsigned int mc_align_up(unsigned int offset, uint64_t align_bits);
uint64_t mc_read_unsigned(const uint8_t *bytes, unsigned int size, bool big_endian);

#endif /* MC_READ_TRACES_METADATA_H */

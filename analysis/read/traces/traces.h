/* SPDX-License-Identifier: MIT */
/* Finds the traces under some paths, and checks each before babeltrace2 sees it. */
#ifndef MC_READ_TRACES_TRACES_H
#define MC_READ_TRACES_TRACES_H

#include "model/profile.h"

/*
 * metadata.c: checks that CTF metadata is whole, since babeltrace 2.0 spins on some that is cut,
 * and picks a few facts out of its text. Parsing it is left to babeltrace2.
 */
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

/* packets.c: walks a stream's packets by their headers, and checks or writes their index. */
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

/* How many packets came before the first in this file of LTTng's; 0 if that isn't known. */
uint64_t mc_first_packet_number(const char *path);

/* Whether babeltrace2 would either ignore the index or be led by it to these packets. */
bool mc_index_is_harmless(const GArray *packets, const uint8_t *index, size_t size);

/* An index whose last packet reaches exactly to the end of the file, as babeltrace2 demands. */
GByteArray *mc_index_new(const GArray *packets, uint64_t file_size);

/*
 * folder.c: one CTF folder, a metadata file and its streams. It is only ever read. If babeltrace2
 * can't take it as it is, it gets a stand-in: a temporary folder of links, with indexes of our own.
 */
struct mc_folder {
	char *path;
	char uuid[MC_UUID_TEXT]; /* or "" */
	int64_t begin_ns;	 /* of its first packet, since the epoch */
	uint64_t packets;
	unsigned int cut_streams;
	bool overlaps;	     /* a packet begins before the last one ended, or nobody can tell */
	bool has_notices;    /* so its recorder has told of any damage */
	GHashTable *streams; /* by name: the GBytes of an index to use instead, or NULL */
	bool needs_stand_in;
};

/* What was cut is added to "losses". */
struct mc_folder *mc_folder_check(const char *path, bool has_notices, struct mc_warnings *losses,
				  GError **error);
void mc_folder_free(struct mc_folder *folder);

/*
 * The paths to give to babeltrace2 for these folders. Stand-ins go in a temporary folder, whose
 * path is left in "scratch": PATH_MAX bytes that start as "". Remove it even after a failure.
 */
GPtrArray *mc_folders_open(const GPtrArray *folders, char *scratch, GError **error);
void mc_scratch_remove(char *scratch);

/* traces.c: a trace is a GPtrArray of the folders with one UUID: its chunks or snapshots. */
struct mc_traces {
	GPtrArray *traces;	     /* the earliest first */
	struct mc_warnings warnings; /* what can't be read, and what the recorders left */
	uint64_t packets;
	bool in_progress;
};

/*
 * The paths end with NULL. Each must hold a trace; one that is given twice counts once. A damaged
 * trace is an error only if there is no other.
 */
bool mc_traces_find(struct mc_traces *found, const char *const *paths, GError **error);

/* Call it even after a failure. */
void mc_traces_clear(struct mc_traces *traces);

typedef struct mc_traces mc_traces_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mc_traces_t, mc_traces_clear)

#endif /* MC_READ_TRACES_TRACES_H */

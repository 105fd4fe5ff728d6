/* SPDX-License-Identifier: MIT */
/*
 * One CTF folder: a metadata file and its streams. It is only ever read. If babeltrace2 can't take
 * it as it is, it gets a stand-in: a temporary folder of links, with indexes of our own.
 */
#ifndef MC_READ_TRACES_FOLDER_H
#define MC_READ_TRACES_FOLDER_H

#include "common/warnings.h"
#include "read/traces/metadata.h"

struct mc_folder {
	char *path;
	char uuid[MC_UUID_TEXT]; /* or "" */
	int64_t begin_ns;	 /* of its first packet, since the epoch */
	uint64_t packets;
	unsigned int cut_streams;
	bool overlaps;	  /* a packet begins before the last one ended */
	bool has_notices; /* so its recorder has told of any damage */
	GPtrArray *streams;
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

#endif /* MC_READ_TRACES_FOLDER_H */

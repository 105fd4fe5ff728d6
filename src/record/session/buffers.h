/* SPDX-License-Identifier: MIT */
/* The sizes of the session's ring buffers. */
#ifndef MC_RECORD_SESSION_BUFFERS_H
#define MC_RECORD_SESSION_BUFFERS_H

#include <stdbool.h>
#include <stdint.h>

#define MC_SUBBUFFERS 8
#define MC_BUFFERS_FOLDER "buffers" /* in the daemon's home, when they are files */

struct mc_buffer_limits {
	uint64_t page_size;
	uint64_t cpus;
	uint64_t shm_room;  /* free in /dev/shm */
	uint64_t file_size; /* each CPU's buffer is a file, to which "ulimit -f" applies */
};

/* Of one sub-buffer in each channel. */
struct mc_buffer_sizes {
	uint64_t totals;
	uint64_t calls;
	uint64_t metadata;
	bool in_files; /* /dev/shm has next to no room */
};

/* Returns false if even the smallest are larger than a file may be. */
bool mc_buffers_plan(const struct mc_buffer_limits *limits, bool per_call,
		     struct mc_buffer_sizes *sizes);

#endif /* MC_RECORD_SESSION_BUFFERS_H */

/* SPDX-License-Identifier: MIT */
/* The sizes of the session's ring buffers. */
#include "record/session/session.h"

#include <glib.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)

/* It must hold the largest event, and LTTng-UST refuses one that is smaller than a page. */
static uint64_t smallest(const struct mc_buffer_limits *limits)
{
	return MAX(32 * KIB, limits->page_size);
}

/* The reader has one more sub-buffer, and the counters take pages of their own. */
static uint64_t bytes_per_cpu(const struct mc_buffer_limits *limits, uint64_t subbuffer)
{
	return subbuffer * (MC_SUBBUFFERS + 1) + 2 * limits->page_size;
}

static uint64_t bytes_for(const struct mc_buffer_limits *limits, uint64_t subbuffer)
{
	return bytes_per_cpu(limits, subbuffer) * limits->cpus;
}

static uint64_t fit(const struct mc_buffer_limits *limits, uint64_t subbuffer, uint64_t budget)
{
	while (subbuffer > smallest(limits) &&
	       (bytes_for(limits, subbuffer) > budget ||
		bytes_per_cpu(limits, subbuffer) > limits->file_size))
		subbuffer /= 2;
	return MAX(subbuffer, smallest(limits));
}

bool mc_buffers_plan(const struct mc_buffer_limits *limits, bool per_call,
		     struct mc_buffer_sizes *sizes)
{
	uint64_t least = 2 * bytes_for(limits, smallest(limits)) + MIB;
	/* Half is left for the program. */
	uint64_t room = limits->shm_room / 2;

	sizes->in_files = room < least;
	if (sizes->in_files)
		room = 4 * least;
	sizes->totals = fit(limits, per_call ? 128 * KIB : 512 * KIB, MIN(room / 4, 16 * MIB));
	/* A writer that finds no room sleeps for 100 ms, but each process pays to map the room. */
	sizes->calls = fit(limits, MIB, MIN(room - bytes_for(limits, sizes->totals), 128 * MIB));
	sizes->metadata = MAX(64 * KIB, limits->page_size);
	return bytes_per_cpu(limits, smallest(limits)) <= limits->file_size;
}

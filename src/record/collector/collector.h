/* SPDX-License-Identifier: MIT */
/* The collector as an LTTng-UST application: it writes what it has read into the trace. */
#ifndef MC_RECORD_COLLECTOR_COLLECTOR_H
#define MC_RECORD_COLLECTOR_COLLECTOR_H

#include <sys/resource.h>
#include <sys/types.h>
#include <sys/utsname.h>

#include "common/warnings.h"
#include "record/collector/batches.h"
#include "record/collector/reader.h"

#define MC_DEFAULT_DEPTH 128

struct mc_collector_options {
	const char *library_dir; /* holds the preload and the probes */
	const char *trace_dir;	 /* for what perf records; NULL if the trace is not ours */
	const char *command;	 /* as the report should show it */
	uint32_t kinds;		 /* a bit for each enum memcaller_kind */
	unsigned int depth;
	uint64_t sample_bytes; /* 0 for exact counts */
	uint64_t shm_bytes;    /* 0 for the default */
	uint64_t interval_ns;  /* between rounds of totals; 0 for the default */
	gid_t shm_group;       /* whose members may record too; (gid_t)-1 for none */
	bool per_call;
	bool patch_libc;
	bool private_session; /* else the sessions come and go, and all rows are repeated */
};

struct mc_collector {
	struct mc_collector_options options;
	struct mc_shm_reader *reader;
	/* Stands for no process, and ends after all the others. It has the rows of none. */
	struct mc_image *spare_image;
	uint64_t start_ns;
	uint64_t images; /* so far */
	struct mc_warnings warnings;

	const struct mc_probes *probes; /* NULL until mc_collector_start() */
	struct utsname machine;
	size_t unpaced_bytes;

	/* The round of one image that is under way. */
	struct mc_batches batches;
	GByteArray *unsent; /* if all rows are to be repeated: for each, whether it still must be */
};

/* Loads liblttng-ust. Nothing else here but mc_collector_notice() may be called before. */
bool mc_collector_start(struct mc_collector *collector, GError **error);

/* Tells the report something, once. A lossy notice makes it incomplete. */
void mc_collector_notice(struct mc_collector *collector, const char *id, bool lossy,
			 const char *format, ...) G_GNUC_PRINTF(4, 5);

void mc_collector_emit_recording(const struct mc_collector *collector, bool ended);
void mc_collector_emit_notices(const struct mc_collector *collector);

/*
 * An image's round sends the runtime's rows that have changed, then those that samplers update,
 * and with "repeat" all the others too. The round of an image that has ended closes it.
 */
void mc_collector_begin_round(struct mc_collector *collector, struct mc_image *image, bool repeat);
void mc_collector_update_row(struct mc_collector *collector, struct mc_image *image,
			     const struct mc_row_values *values);
void mc_collector_end_round(struct mc_collector *collector, struct mc_image *image);

#endif /* MC_RECORD_COLLECTOR_COLLECTOR_H */

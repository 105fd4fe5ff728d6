/* SPDX-License-Identifier: MIT */
/* The collector as an LTTng-UST application: it writes what it has read into the trace. */
#ifndef MC_RECORD_COLLECTOR_COLLECTOR_H
#define MC_RECORD_COLLECTOR_COLLECTOR_H

#include <sys/resource.h>
#include <sys/types.h>
#include <sys/utsname.h>

#include "common/warnings.h"
#include "probes.h"
#include "record/collector/image.h"
#include "record/collector/reader.h"

/* Writes an image's rows as batches: each thing is defined once, and then only changes go out. */

/* The changes of one image that wait to be written. */
struct mc_batches {
	const struct mc_probes *probes;
	struct mc_image *image;
	struct mc_batch_writer changes, sizes;
};

void mc_batches_begin(struct mc_batches *batches, const struct mc_probes *probes,
		      struct mc_image *image);
void mc_batches_add(struct mc_batches *batches, const struct mc_row_values *before,
		    const struct mc_row_values *after);
void mc_batches_flush(struct mc_batches *batches);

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

/* The System V segment that holds the shared memory. */
struct mc_segment {
	int id;
	void *memory; /* for shmdt() */
	size_t size;
};

/* It is marked for removal at once, so it goes with its last user however we end. */
bool mc_segment_create(struct mc_segment *segment, const struct mc_collector_options *options,
		       GError **error);

/* Whether any process but this one has it attached. */
bool mc_segment_in_use(const struct mc_segment *segment);

/* Matches the programs that were started with the images that reported in, and names the rest. */

/* Its keys are struct mc_process_identity, of which the pid and its namespace count. */
GHashTable *mc_process_table_new(GDestroyNotify free_key);

struct mc_execs *mc_execs_new(struct mc_collector *collector, uint64_t pid_namespace);
void mc_execs_free(struct mc_execs *execs);

/* In order: find_ended, a scan of the shared memory, started and reported_in, and judge. */
void mc_execs_find_ended(struct mc_execs *execs);
void mc_execs_started(struct mc_execs *execs, const struct mc_exec_entry *entry);
void mc_execs_reported_in(struct mc_execs *execs, const struct mc_process_identity *identity);
void mc_execs_judge(struct mc_execs *execs, bool final);

/* How our own child ended, which may explain its silence. */
void mc_execs_reaped(struct mc_execs *execs, pid_t pid, int status);

/* Whether a program that still runs has yet to report in. */
bool mc_execs_pending(const struct mc_execs *execs);

/* A zombie has ended, but looking for one costs more. */
bool mc_process_has_ended(pid_t pid, bool check_for_zombie);

/* Sets "ending" in each image of another pid namespace whose process has gone. */
void mc_namespaced_find_ended(GHashTable *images, int64_t *next_search_us);

/*
 * The cause and the remedy, for a program that never reported in. The flags are MC_EXEC_*. The
 * status is -N after signal N, and 0 if it isn't known.
 */
char *mc_why_unrecorded(const char *program, uint32_t flags, int status);

/* Whether the program's loader would refuse to start it with our library. */
bool mc_preload_is_fatal(const char *program);

#endif /* MC_RECORD_COLLECTOR_COLLECTOR_H */

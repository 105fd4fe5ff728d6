/* SPDX-License-Identifier: MIT */
/* Reading a perf.data file. Others need only mc_read_accesses(), at the end. */
#ifndef MC_READ_PERF_DATA_PERF_DATA_H
#define MC_READ_PERF_DATA_PERF_DATA_H

#include "common/kallsyms.h"
#include "common/owners.h"
#include "common/perf/tasks.h"
#include "symbols/symbols.h"

/*
 * perf-file.c: what perf record wrote, to a file or a pipe, compressed or not, in either byte
 * order.
 */
struct mc_perf_file {
	GPtrArray *events;	    /* struct mc_perf_event; never empty */
	GArray *records;	    /* struct mc_perf_record: the kernel's, in time order */
	GHashTable *build_ids;	    /* from a path to its build id, in hex */
	const char *host, *release; /* of the kernel, in a file from a pipe; or NULL */
	bool cut;		    /* it ends early, or is damaged from some record on */
	bool hardware_trace;	    /* it has AUX data, which only perf can decode */

	GBytes *bytes;
	GByteArray *unpacked;
	GHashTable *events_by_id;
};

struct mc_perf_file *mc_perf_file_new(GBytes *bytes, GError **error);
void mc_perf_file_free(struct mc_perf_file *file);

typedef struct mc_perf_file mc_perf_file_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mc_perf_file_t, mc_perf_file_free)

/* data-source.c: what a sample's data source says of an access. */

/* Sets the row's op, level, snoop, tlb and locked. What the hardware didn't tell is NULL. */
void mc_describe_access(struct mc_profile *profile, struct mc_tags *tags, uint64_t data_source);

/*
 * mappings.c: what the processes of a perf.data file have mapped, as of the latest record played.
 */

/* Under this pid, perf files the kernel's mappings. */
#define MC_KERNEL_PID (-1)

struct mc_perf_mapping {
	struct mc_perf_mmap mmap;

	/* Filled in when a sample first needs them. */
	const struct mc_module *module;
	uint64_t bias;
	bool has_bias;
};

struct mc_mapped_task {
	struct mc_perf_task task;
	GTree *code; /* regions, whose values are struct mc_perf_mapping */
	GTree *data;
	struct mc_owners owners;    /* whose values are struct mc_block */
	struct mc_process *process; /* the profile's, once a row needs one */
};

struct mc_mappings {
	struct mc_perf_tasks tasks;
	GPtrArray *every_task; /* a child needs its ancestors' owners after their end */
	GPtrArray *every_mapping;
};

void mc_mappings_init(struct mc_mappings *mappings);
void mc_mappings_clear(struct mc_mappings *mappings);

/* Ignores the records that change no task. */
void mc_mappings_play(struct mc_mappings *mappings, const struct mc_perf_record *record);

/* Never NULL. */
struct mc_mapped_task *mc_mappings_task(struct mc_mappings *mappings, int32_t pid);

/* places.c: names the code and the data at the addresses of a perf.data file's samples. */
struct mc_places {
	struct mc_profile *profile;
	struct mc_symbolizer *symbolizer;
	const struct mc_perf_file *file;
	struct mc_mappings mappings;
	int64_t written_s;   /* when the file was */
	GHashTable *missing; /* a set of paths, empty at first */

	struct mc_kallsyms *kallsyms;
	bool tried_kallsyms;
};

/* Warns of the files that were missing, and frees what was loaded. */
void mc_places_finish(struct mc_places *places);

/* The sampled instruction and any callers that perf saved. Empty if the code is memcaller's. */
struct mc_stack mc_places_stack(struct mc_places *places, struct mc_mapped_task *task,
				const struct mc_perf_sample *sample, bool in_kernel);

/* The variable at an address, and the file or kind of mapping it is in. Each may be NULL. */
const char *mc_places_variable(struct mc_places *places, struct mc_mapped_task *task,
			       uint64_t address, const char **object);

/* access.c: adds the samples of a perf.data file to a profile, as rows of the access kind. */

/* What record --accesses adds to a trace folder. A perf.data there may be anything else. */
#define MC_ACCESSES_FILE "memcaller-accesses.data"

/* An address in one of profile->blocks gets that block's owner. */
bool mc_read_accesses(struct mc_profile *profile, struct mc_symbolizer *symbolizer,
		      const char *path, GError **error);

#endif /* MC_READ_PERF_DATA_PERF_DATA_H */

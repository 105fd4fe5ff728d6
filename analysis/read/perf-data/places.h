/* SPDX-License-Identifier: MIT */
/* Names the code and the data at the addresses of a perf.data file's samples. */
#ifndef MC_READ_PERF_DATA_PLACES_H
#define MC_READ_PERF_DATA_PLACES_H

#include "common/kallsyms.h"
#include "read/perf-data/mappings.h"
#include "read/perf-data/perf-file.h"
#include "symbols/symbols.h"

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

#endif /* MC_READ_PERF_DATA_PLACES_H */

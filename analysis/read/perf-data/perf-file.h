/* SPDX-License-Identifier: MIT */
/* What perf record wrote, to a file or a pipe, compressed or not, in either byte order. */
#ifndef MC_READ_PERF_DATA_PERF_FILE_H
#define MC_READ_PERF_DATA_PERF_FILE_H

#include <glib.h>

#include "common/perf/record.h"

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

#endif /* MC_READ_PERF_DATA_PERF_FILE_H */

/* SPDX-License-Identifier: MIT */
/* A finding is a file in local.mk that defines a diagnosis: small-io.c has mc_small_io. */
#ifndef MC_EXPLAIN_FINDINGS_DIAGNOSIS_H
#define MC_EXPLAIN_FINDINGS_DIAGNOSIS_H

#include <string.h>

#include "common/units.h"
#include "explain/groups.h"
#include "model/fold.h"

/* One caller under suspicion. */
struct mc_case {
	const struct mc_profile *profile;
	struct mc_fold *suppressed; /* whether --suppressions names a frame of a stack; or NULL */
	bool all_exited;	    /* every process, by its own exit */
	const struct mc_group *everyone; /* all the rows that concern the diagnosis */
	const struct mc_group *group;	 /* this caller's */
	unsigned int rank;		 /* 0 for the greatest caller */
	const char *caller;		 /* "FUNCTION (FILE:LINE)" */
	const char *about;		 /* "about " if the counts are estimates, or else "" */

	/* The verdict. The time starts as that of the group. */
	GString *why;
	GString *advice;
	uint64_t time_ns;
};

struct mc_diagnosis {
	const char *id;
	enum memcaller_kind kind;
	enum mc_metric metric; /* what callers are ranked by */
	enum mc_key key;       /* MC_KEY_LINE, or MC_KEY_OWNER to suspect the memory's owner */
	/* Picks the rows of that kind to look at; NULL takes all. The case has no groups yet. */
	bool (*concerns)(const struct mc_case *suspect, const struct mc_row *row);
	bool (*diagnose)(struct mc_case *suspect);
};

/* True if the runtime made the call from inside malloc, free or their kin. */
bool mc_row_in_allocator(const struct mc_row *row);

/* True if the runtime made the call from inside this function of libc. */
bool mc_row_in_libc(const struct mc_row *row, const char *function);

/* True if glibc's own malloc, free or one of their kin made the row's calls. */
bool mc_row_in_glibc_malloc(const struct mc_row *row);

/*
 * Whether raising the mmap threshold is sure to cost less than that many page faults or system
 * calls. It isn't where calloc and realloc handle large blocks: they clear or copy those in the
 * heap, but not those that are mapped.
 */
bool mc_thresholds_pay(const struct mc_profile *profile, uint64_t saved_calls);

/*
 * Appends the settings that keep blocks of this size in the heap, and as many bytes when free.
 * Setting anything stops glibc from raising both thresholds itself, so any advice needs these.
 */
void mc_append_thresholds(GString *advice, uint64_t block_size, uint64_t held_bytes);

static inline bool mc_row_is_realloc(const struct mc_row *row)
{
	return mc_row_is(row, "realloc") || mc_row_is(row, "reallocarray");
}

#endif /* MC_EXPLAIN_FINDINGS_DIAGNOSIS_H */

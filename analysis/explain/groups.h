/* SPDX-License-Identifier: MIT */
/* Rows added up by caller, or by whatever --sort names, and ranked. */
#ifndef MC_EXPLAIN_GROUPS_H
#define MC_EXPLAIN_GROUPS_H

#include "explain/labels.h"
#include "model/options.h"

enum mc_key {
	MC_KEY_LINE,
	MC_KEY_FUNCTION,
	MC_KEY_FILE,
	MC_KEY_MODULE,
	MC_KEY_THREAD,
	MC_KEY_PROCESS,
	MC_KEY_COMMAND,
	MC_KEY_HOST,
	MC_KEY_SCOPE,
	MC_KEY_KIND,
	MC_KEY_OP,
	MC_KEY_OWNER,
	MC_KEY_LEVEL,
	MC_KEY_SNOOP,
	MC_KEY_TLB,
	MC_KEY_LOCKED,
	MC_KEY_ROUTE, /* not for --sort */
	MC_KEY_COUNT
};

struct mc_order {
	enum mc_key keys[MC_KEY_COUNT];
	unsigned int key_count;
	int metric;	    /* enum mc_metric, or -1 */
	bool full_names;    /* else the instances of a template, which look alike, are one caller */
	unsigned int split; /* MC_SPLIT_*: what the keys need rows kept apart by */
};

#define MC_ORDER(by, ...)                                                                  \
	(&(struct mc_order){ { __VA_ARGS__ },                                              \
			     sizeof((enum mc_key[]){ __VA_ARGS__ }) / sizeof(enum mc_key), \
			     .metric = (by) })

/* What --sort and --metric ask for. There may be no keys, or no metric. */
bool mc_order_parse(struct mc_order *order, const struct mc_options *options, GError **error);

/*
 * What ranks a kind: --metric or the metric in --sort, or else the kind's usual one. Accesses that
 * have no latency, as with most stores, are ranked by their samples.
 */
enum mc_metric mc_metric_for(const struct mc_profile *profile, enum memcaller_kind kind,
			     const struct mc_options *options);

/* A row's value for a key, for people. */
const char *mc_key_label(const struct mc_row *row, enum mc_key key, bool full_names);

struct mc_group {
	char *key;
	GPtrArray *rows;
	const struct mc_row *heaviest; /* by "metric", and then by mc_row_compare() */
	enum mc_metric metric;
	uint64_t value; /* what ranks it: at first, the total of "metric" */
	uint64_t metrics[MC_METRIC_COUNT];
	uint64_t own_ns;
	bool estimated;
	GPtrArray *parts[MC_KEY_COUNT]; /* see mc_group_parts() */
};

/* Of struct mc_group, the greatest value first. The order must have a metric. */
GPtrArray *mc_group_rows(const GPtrArray *rows, const struct mc_order *order);

/* The same for a group's rows and one key. The group keeps the result for the next time. */
GPtrArray *mc_group_parts(struct mc_group *group, enum mc_key key, enum mc_metric metric);

/* The groups that were made of these rows, as one. It shares the array. */
struct mc_group *mc_group_sum(GPtrArray *rows, const GPtrArray *groups, enum mc_metric metric);
void mc_group_free(struct mc_group *group);

typedef struct mc_group mc_group_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mc_group_t, mc_group_free)

/* Ranks again, after the values were changed. */
void mc_groups_sort(GPtrArray *groups);

/* The route that carries most of the group. *only tells whether every row took it. */
const char *mc_group_route(struct mc_group *group, bool *only);

/* Its successful calls by size, and a bound on their sizes as from mc_histogram_limit(). */
void mc_group_sizes(const struct mc_group *group, uint64_t calls[MEMCALLER_SIZE_BUCKETS]);
uint64_t mc_group_size_limit(const struct mc_group *group);

/* What to look at first: functions by their time in all kinds, with nested costs counted once. */

/* Kernel samples measure again the time of system calls and faults. */
#define MC_RANKED_KINDS (MC_KIND_BIT(MEMCALLER_KIND_KERNEL) - 1)

/* Of struct mc_group, each a function whose value is its own time. */
GPtrArray *mc_rank_by_time(const struct mc_profile *profile, const struct mc_options *options);

/* A ranked function's parts, valued and ordered likewise. The function keeps them. */
const GPtrArray *mc_ranked_parts(struct mc_group *function, enum mc_key key);

/* The costliest line of a ranked function, with ", .." if others have some of its time. */
const char *mc_ranked_place(struct mc_group *function);

#endif /* MC_EXPLAIN_GROUPS_H */

/* SPDX-License-Identifier: MIT */
/*
 * The report's options. One table yields both the commands' flags and the sink's parameters, so
 * a new option is a field here and a row in options.c.
 */
#ifndef MC_MODEL_OPTIONS_H
#define MC_MODEL_OPTIONS_H

#include "common/options.h"
#include "model/rows.h"

/* Nanoseconds after the first event. */
struct mc_window {
	int64_t from_ns;
	int64_t to_ns;	/* INT64_MAX for the end */
	bool has_start; /* else totals count from each process's start, even before the trace */
};

struct mc_options {
	char *format;	    /* NULL for text */
	char *output;	    /* NULL for the caller's stream */
	unsigned int kinds; /* by MC_KIND_BIT(); 0 if not given */
	int metric;	    /* enum mc_metric; -1 if not given */
	char *sort;
	unsigned int split; /* MC_SPLIT_*: what --sort needs rows kept apart by */
	int top;	    /* -1 if not given */
	GRegex *focus;	    /* compiled with G_REGEX_RAW, since names may hold any bytes */
	GRegex *ignore;
	char *op; /* a list with commas */
	GRegex *hide;
	GRegex *blame;
	bool no_split;
	char **suppressions;

	/* For the text format alone. */
	char *call_graph;
	bool children;
	bool histogram;
	GRegex *list;
	char **source_path;
	double percent_limit; /* negative if not given */
	bool full_names;
	int width; /* 0 if not given */
	char *color;
	char *(*reword)(const char *note); /* see struct mc_terminal; set by the sink */

	struct mc_window window; /* applied while reading */
	char *sysroot;
	char *debug_path;
	char *perf_data;
};

extern const struct mc_option mc_option_table[];

struct mc_options *mc_options_new(void);
void mc_options_free(struct mc_options *options);

typedef struct mc_options mc_options_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mc_options_t, mc_options_free)

bool mc_options_set(struct mc_options *options, const char *name, const char *text, GError **error);

/*
 * The table as flags that fill in "options", for g_option_context_add_group() or _set_main_group().
 * "except" names the options to leave out, and ends with NULL; it may be NULL itself.
 */
GOptionGroup *mc_options_group(struct mc_options *options, const char *const *except);

/* The same, for a command that takes only the named options. */
GOptionGroup *mc_options_group_of(struct mc_options *options, const char *const *names);

#endif /* MC_MODEL_OPTIONS_H */

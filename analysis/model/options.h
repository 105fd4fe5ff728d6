/* SPDX-License-Identifier: MIT */
/* What the user asked of reading, explaining and reporting. report/options.c fills it in. */
#ifndef MC_MODEL_OPTIONS_H
#define MC_MODEL_OPTIONS_H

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

#endif /* MC_MODEL_OPTIONS_H */

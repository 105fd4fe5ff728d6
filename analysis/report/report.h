/* SPDX-License-Identifier: MIT */
/* Writes a profile in the format that the options name, for both the sink and the commands. */
#ifndef MC_REPORT_REPORT_H
#define MC_REPORT_REPORT_H

#include <stdio.h>

#include "common/options.h"
#include "explain/diff.h"

/* One table yields both the commands' flags and the sink's parameters. */
extern const struct mc_option mc_option_table[];

struct mc_options *mc_options_new(void);
void mc_options_free(struct mc_options *options);

typedef struct mc_options mc_options_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mc_options_t, mc_options_free)

/*
 * The table as flags that fill in "options", for g_option_context_add_group() or _set_main_group().
 * "except" names the options to leave out, and ends with NULL; it may be NULL itself.
 */
GOptionGroup *mc_options_group(struct mc_options *options, const char *const *except);

/* The same, for a command that takes only the named options. */
GOptionGroup *mc_options_group_of(struct mc_options *options, const char *const *names);

/* Refuses bad options before anything is recorded or read. "out" is as for mc_report_write(). */
bool mc_report_check(const struct mc_options *options, FILE *out, GError **error);

/* Writes an explained profile to options->output, or to "out" if there is none. */
bool mc_report_write(const struct mc_profile *profile, const struct mc_options *options, FILE *out,
		     GError **error);

/* As mc_read_traces(), and explains the profile. */
struct mc_profile *mc_load_profile(const char *const *paths, const struct mc_options *options,
				   GError **error);

/* Loads, then writes. */
bool mc_report(const char *const *paths, const struct mc_options *options, FILE *out,
	       GError **error);

/* The output formats. A new one is a file, a declaration here and a row in report.c. */

/* The profile has been explained. The caller checks the stream for write errors. */
typedef void mc_format_writer(const struct mc_profile *profile, const struct mc_options *options,
			      FILE *out);

mc_format_writer mc_write_text, mc_write_json, mc_write_folded, mc_write_callgrind, mc_write_pprof,
	mc_write_html;

/* Refuses bad values and mixtures of the text report's options. */
bool mc_text_check(const struct mc_options *options, GError **error);

/* Refuses a --list that matches no source line. */
bool mc_text_can_list(const struct mc_profile *profile, const GRegex *list, GError **error);

typedef void mc_diff_writer(const struct mc_diff *diff, const struct mc_options *options,
			    FILE *out);

mc_diff_writer mc_diff_write_text, mc_diff_write_json, mc_diff_write_html;

/* file.c: a file appears whole or not at all, and every failed write is an error. */
struct mc_output {
	FILE *stream;
	const char *path; /* NULL for the caller's stream */
	char *target;	  /* the path, past its symbolic links */
	char *temporary;  /* NULL if the path is a device or a pipe */
	bool unnamed;	  /* it gets the temporary name only once it is whole */
};

/* Says whether the path could be written, without touching it. */
bool mc_output_check(const char *path, GError **error);

/* A path of NULL or "-" means "fallback". */
bool mc_output_open(struct mc_output *output, const char *path, FILE *fallback, GError **error);

/* Keeps the file if all went well. Otherwise an earlier file stays as it was. */
bool mc_output_close(struct mc_output *output, GError **error);

#endif /* MC_REPORT_REPORT_H */

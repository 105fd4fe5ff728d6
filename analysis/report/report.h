/* SPDX-License-Identifier: MIT */
/* Writes a profile in the format that the options name, for both the sink and the commands. */
#ifndef MC_REPORT_REPORT_H
#define MC_REPORT_REPORT_H

#include <stdio.h>

#include "common/options.h"
#include "model/options.h"

/* One table yields both the commands' flags and the sink's parameters. */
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

#endif /* MC_REPORT_REPORT_H */

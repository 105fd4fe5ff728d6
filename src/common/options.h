/* SPDX-License-Identifier: MIT */
/* Tables of options that fill in a struct, and the parsers of their values. */
#ifndef MC_COMMON_OPTIONS_H
#define MC_COMMON_OPTIONS_H

#include <stdint.h>

#include "common/error.h"

/* What an option's text becomes. The field is the one at the option's offset. */
struct mc_option_type {
	bool (*parse)(void *field, const char *text, GError **error);
	void (*clear)(void *field); /* or NULL */
};

/* A table ends with a row that has no name. */
struct mc_option {
	const char *name;
	char letter; /* or 0 */
	const struct mc_option_type *type;
	size_t offset;
	const char *argument; /* as --help shows it; NULL for a flag, whose text is "true" */
	const char *help;
};

extern const struct mc_option_type mc_string_type;  /* char *, not empty */
extern const struct mc_option_type mc_strings_type; /* char **, which each use adds to */
extern const struct mc_option_type mc_flag_type;    /* bool */
extern const struct mc_option_type mc_count_type;   /* int */
extern const struct mc_option_type mc_size_type;    /* uint64_t bytes, from 1 to 1 TiB */
extern const struct mc_option_type mc_kinds_type;   /* unsigned int, by MC_KIND_BIT() */

bool mc_parse_int(const char *text, int least, int most, int *number, GError **error);

/* These three return NAN unless all of the text is a finite number of 0 or more. */
double mc_parse_number(const char *text, const char *optional_suffix);
double mc_parse_bytes(const char *text);    /* 512, 64K or 1.5MiB */
double mc_parse_duration(const char *text); /* 500 or 20ms, as nanoseconds */

bool mc_option_set(const struct mc_option *table, void *values, const char *name, const char *text,
		   GError **error);
void mc_option_clear(const struct mc_option *table, void *values);

/*
 * The table as flags that fill in the values. The group has only the options in "names" if "listed"
 * is true, and all the others if it is false. The list ends with NULL, or is NULL.
 */
GOptionGroup *mc_option_group(const struct mc_option *table, void *values, const char *title,
			      const char *const *names, bool listed);

/* Takes the options out of argv, and leaves the command and operands. Complains of a bad one. */
bool mc_parse_options(GOptionContext *context, int *argc, char ***argv);

#endif /* MC_COMMON_OPTIONS_H */

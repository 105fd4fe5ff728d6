/* SPDX-License-Identifier: MIT */
/* Where a report goes: a file appears whole or not at all, and every failed write is an error. */
#ifndef MC_REPORT_FILE_H
#define MC_REPORT_FILE_H

#include <stdio.h>

#include "model/profile.h"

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

/* Keeps the file if "written" and all went well. Otherwise an earlier file stays as it was. */
bool mc_output_close(struct mc_output *output, bool written, GError **error);

#endif /* MC_REPORT_FILE_H */

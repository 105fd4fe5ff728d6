/* SPDX-License-Identifier: MIT */
/* The one form of a warning, from wherever it arises to the report. */
#ifndef MC_COMMON_WARNINGS_H
#define MC_COMMON_WARNINGS_H

#include <glib.h>
#include <stdbool.h>

struct mc_warning {
	char *id;   /* stable, for scripts: lower-case words with hyphens */
	char *text; /* the cause and the remedy */
	bool lossy; /* counts are missing, so the report is incomplete */
};

/* In the order of their arrival, each text once. A zeroed list is empty. */
struct mc_warnings {
	struct mc_warning *items;
	unsigned int count;
	GHashTable *texts;
};

/* Both return false for a text that the list has already. */
bool mc_warn(struct mc_warnings *list, const char *id, bool lossy, const char *format, ...)
	G_GNUC_PRINTF(4, 5);
bool mc_vwarn(struct mc_warnings *list, const char *id, bool lossy, const char *format,
	      va_list arguments) G_GNUC_PRINTF(4, 0);

void mc_warnings_merge(struct mc_warnings *list, const struct mc_warnings *more);
bool mc_warnings_are_lossy(const struct mc_warnings *list);
void mc_warnings_clear(struct mc_warnings *list);

typedef struct mc_warnings mc_warnings_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mc_warnings_t, mc_warnings_clear)

/*
 * The file beside a trace that has the warnings which the trace itself can't hold, such as that the
 * disk filled up. Each line is "[ID] TEXT". The recorder locks it while the recording goes on.
 */
#define MC_NOTICES_FILE "memcaller-notices"
/* It always has this size, so that it can be rewritten on a full disk. */
#define MC_NOTICES_SIZE 4096

/* The id of the one warning that a locked file gives. */
#define MC_IN_PROGRESS "in-progress"

/* Returns false, with errno, on failure. */
bool mc_notices_write(int fd, const struct mc_warnings *warnings);

/* Those of the recording that the folder is, or is in. All are lossy. */
struct mc_warnings mc_notices_for(const char *folder);

#endif /* MC_COMMON_WARNINGS_H */

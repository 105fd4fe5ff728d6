/* SPDX-License-Identifier: MIT */
#ifndef MC_COMMON_ERROR_H
#define MC_COMMON_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* Sets the error and returns false. The message names the cause and the remedy, and may use %m. */
bool mc_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints "memcaller: MESSAGE" on standard error, with control characters made harmless. */
void mc_complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif /* MC_COMMON_ERROR_H */

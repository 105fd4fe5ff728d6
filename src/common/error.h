/* SPDX-License-Identifier: MIT */
#ifndef MC_COMMON_ERROR_H
#define MC_COMMON_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* The domain of the analysis's errors. Their messages name the cause and the remedy. */
#define MC_ANALYSIS_ERROR g_quark_from_static_string("memcaller-analysis")

/* Sets the error and returns false. */
bool mc_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif /* MC_COMMON_ERROR_H */

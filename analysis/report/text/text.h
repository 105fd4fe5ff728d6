/* SPDX-License-Identifier: MIT */
#ifndef MC_REPORT_TEXT_TEXT_H
#define MC_REPORT_TEXT_TEXT_H

#include "model/options.h"

/* Refuses bad values and mixtures of the text report's options. */
bool mc_text_check(const struct mc_options *options, GError **error);

#endif /* MC_REPORT_TEXT_TEXT_H */

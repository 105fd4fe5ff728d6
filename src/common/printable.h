/* SPDX-License-Identifier: MIT */
#ifndef MC_COMMON_PRINTABLE_H
#define MC_COMMON_PRINTABLE_H

/* Valid UTF-8 on one line: invalid bytes and whatever a terminal would act on become \xNN. */
char *mc_printable(const char *text);

#endif /* MC_COMMON_PRINTABLE_H */

/* SPDX-License-Identifier: MIT */
/* The kernel's well-known functions, explained for someone who has never read its code. */
#ifndef MC_REPORT_TEXT_KERNEL_PHRASES_H
#define MC_REPORT_TEXT_KERNEL_PHRASES_H

/* What the function does, or NULL. Functions of one family share a pointer. */
const char *mc_kernel_phrase(const char *function);

#endif /* MC_REPORT_TEXT_KERNEL_PHRASES_H */

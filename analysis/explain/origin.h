/* SPDX-License-Identifier: MIT */
/* Whose code a frame is. */
#ifndef MC_EXPLAIN_ORIGIN_H
#define MC_EXPLAIN_ORIGIN_H

#include "model/profile.h"

/* From the least to the most likely to be the user's to change. */
enum mc_origin {
	MC_ORIGIN_RUNTIME, /* the kernel, libc, allocators, the C++ and Rust libraries */
	MC_ORIGIN_SYSTEM,  /* whatever else the distribution installed */
	MC_ORIGIN_USER,
};

enum mc_origin mc_frame_origin(const struct mc_frame *frame);

/* True for glibc's and the loader's own code. */
bool mc_frame_is_libc(const struct mc_frame *frame);

/* A function of libc as programs spell it: "malloc" for "__GI___libc_malloc". May be NULL. */
const char *mc_public_name(const struct mc_frame *frame);

/* The function through which the stack entered the runtime for the last time, or NULL. */
const struct mc_frame *mc_runtime_entry(const struct mc_stack *stack);

/* Looks at the function, the source file and the module. */
bool mc_frame_matches(const struct mc_frame *frame, const GRegex *regex);

#endif /* MC_EXPLAIN_ORIGIN_H */

/* SPDX-License-Identifier: MIT */
/* Tells from the names in a kernel call chain what the kernel was doing. */
#ifndef MC_RECORD_SAMPLERS_KERNEL_CLASS_H
#define MC_RECORD_SAMPLERS_KERNEL_CLASS_H

#include <stdbool.h>
#include <stddef.h>

enum mc_kernel_role {
	MC_ROLE_NONE,
	MC_ROLE_COPY,	     /* copies between the kernel and the program */
	MC_ROLE_CLEAR,	     /* zeroes memory */
	MC_ROLE_MEMCPY,	     /* copies within the kernel */
	MC_ROLE_EITHER_COPY, /* a user copy, whose code on MIPS is memcpy's as well */
	MC_ROLE_USER_FACING, /* any copy routine that it calls directly makes a user copy */
	MC_ROLE_BOUNDARY,    /* what runs under it is not its caller's work: a fault, say */
	MC_ROLE_SAMPLING,    /* the cost of our own events */
};

enum mc_kernel_role mc_kernel_role(const char *function);

/*
 * The op of a chain, given innermost first: "copy", "clear", "memcpy" or "other". NULL if the
 * sample is of our own sampling.
 */
const char *mc_kernel_class(const enum mc_kernel_role *chain, size_t length, bool on_mips);

#endif /* MC_RECORD_SAMPLERS_KERNEL_CLASS_H */

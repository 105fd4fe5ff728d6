/* SPDX-License-Identifier: MIT */
/* Stops the optimiser from changing the calls that a test counts. */
#ifndef KEEP_H
#define KEEP_H

#if __has_attribute(noipa)
#define KEEP_FUNCTION __attribute__((noipa))
#else
#define KEEP_FUNCTION __attribute__((noinline, optnone))
#endif

/* The value is computed, and the call that gave it is no tail call. */
#define KEEP(value) __asm__ __volatile__("" ::"r"(value) : "memory")

#endif /* KEEP_H */

/* SPDX-License-Identifier: MIT */
/* The history is the runtime's log of who got which memory when, from which samples get owners. */
#ifndef MC_BASE_HISTORY_H
#define MC_BASE_HISTORY_H

enum mc_history_type {
	MC_HISTORY_ALLOCATED, /* a heap block */
	MC_HISTORY_FREED,
	MC_HISTORY_MAPPED, /* by mmap, mremap or brk, or made writable by mprotect */
	MC_HISTORY_UNMAPPED,
	MC_HISTORY_OWN,	      /* memcaller's own memory, whose faults aren't the program's */
	MC_HISTORY_IO_FAULTS, /* the kernel faulted on this buffer during a system call */
	MC_HISTORY_LOST, /* made by the collector, with no image: size records were overwritten */
};

#endif /* MC_BASE_HISTORY_H */

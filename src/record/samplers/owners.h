/* SPDX-License-Identifier: MIT */
/* Who allocated each address of a process, by the runtime's history. */
#ifndef MC_RECORD_SAMPLERS_OWNERS_H
#define MC_RECORD_SAMPLERS_OWNERS_H

#include "record/samplers/process.h"

struct mc_owner {
	mc_stack_id stack; /* 0 if unknown */
	bool known;	   /* the history covers the address */
	bool ours;	   /* the memory is memcaller's */
};

struct mc_owners *mc_owners_new(void);
void mc_owners_free(struct mc_owners *owners);

/* The stack of one of the runtime's rows, as a lasting copy. NULL if there is none. */
mc_stack_id mc_owners_row_stack(struct mc_sampled_process *process, uint64_t row);

/* Plays one record of the history. The stack is that of its row. */
void mc_owners_apply(struct mc_owners *owners, const struct mc_history_entry *record,
		     mc_stack_id stack);

/* A heap block if one is known there, else the call that mapped the memory. */
struct mc_owner mc_sampled_owner(struct mc_sampled_process *process, uint64_t address);

#endif /* MC_RECORD_SAMPLERS_OWNERS_H */

/* SPDX-License-Identifier: MIT */
/* The code that a sampled process has mapped, as the kernel reports it. */
#ifndef MC_RECORD_SAMPLERS_MODULES_H
#define MC_RECORD_SAMPLERS_MODULES_H

#include <glib.h>

#include "record/samplers/record.h"

/* Shared between a process and those forked from it. */
struct mc_sampled_module {
	struct memcaller_module event; /* its start and end are those of the code */
	struct mc_unwind_tables tables;
	uint64_t load_start; /* with its data */
	uint64_t load_end;
	uint64_t inode;
	uint64_t mapped_ns;
	uint8_t build_id[64];
	bool loader;
	bool tracer; /* the probes, or liblttng-ust and what that needs */
};

struct mc_sampled_modules;

/* Starts with the parent's modules, or with none if it is NULL. */
struct mc_sampled_modules *mc_sampled_modules_new(const struct mc_sampled_modules *parent);
void mc_sampled_modules_free(struct mc_sampled_modules *modules);

void mc_sampled_modules_map(struct mc_sampled_modules *modules, const struct mc_mmap_record *record,
			    uint64_t time_ns);

/* Rises whenever a module gives way to other code. */
uint32_t mc_sampled_modules_generation(const struct mc_sampled_modules *modules);

/* The module with code at the address, or NULL. */
struct mc_sampled_module *mc_sampled_modules_find(struct mc_sampled_modules *modules,
						  uint64_t address);

/* Whether the address is in the code or data of one of memcaller's libraries. */
bool mc_sampled_modules_own(const struct mc_sampled_modules *modules, uint64_t address);

/* Notes that a stack needs the module. */
void mc_sampled_modules_need(struct mc_sampled_modules *modules, struct mc_sampled_module *module);

/* Returns each needed module once, then NULL. */
const struct memcaller_module *mc_sampled_modules_next_needed(struct mc_sampled_modules *modules);

#endif /* MC_RECORD_SAMPLERS_MODULES_H */

/* SPDX-License-Identifier: MIT */
/* The code that a sampled process has mapped, as the kernel reports it. */
#ifndef MC_RECORD_SAMPLERS_MODULES_H
#define MC_RECORD_SAMPLERS_MODULES_H

#include "common/perf/record.h"
#include "record/collector/image.h"
#include "unwind/sample.h"

struct mc_sampled_module {
	struct memcaller_module event; /* its start and end are those of the code */
	struct mc_module_file *file;
	uint64_t mapped_ns;
	bool loader;
	bool tracer; /* our tracepoint provider, or liblttng-ust and what that needs */
	bool needed;
};

struct mc_sampled_modules {
	GArray *mapped;
	GArray *unannounced; /* copies of those that a stack needs, and the image hasn't got */
	struct mc_sampled_module *last_found;
	uint32_t generation; /* rises whenever a module gives way to other code */
	bool has_program;
};

/* Keeps files open from one process to the next, with what was learned of their unwind rules. */
GHashTable *mc_module_files_new(void);

/* Starts with the parent's modules, or with none if it is NULL. */
void mc_sampled_modules_init(struct mc_sampled_modules *modules,
			     const struct mc_sampled_modules *parent);
void mc_sampled_modules_clear(struct mc_sampled_modules *modules);

void mc_sampled_modules_map(struct mc_sampled_modules *modules, GHashTable *files,
			    const struct mc_perf_mmap *mmap, uint64_t time_ns);

/* The module with code at the address, or NULL. It lasts until the next mapping. */
struct mc_sampled_module *mc_sampled_modules_find(struct mc_sampled_modules *modules,
						  uint64_t address);

/* The tables of that module, or NULL. They last until the next call, for any process. */
struct mc_unwind_tables *mc_sampled_modules_tables(struct mc_sampled_modules *modules,
						   uint64_t address);

/* Whether the address is in the code or data of one of memcaller's libraries. */
bool mc_sampled_modules_own(const struct mc_sampled_modules *modules, uint64_t address);

/* Notes that a stack needs the module. Announcing adds those to the image, once each. */
void mc_sampled_modules_need(struct mc_sampled_modules *modules, struct mc_sampled_module *module);
void mc_sampled_modules_announce(struct mc_sampled_modules *modules, struct mc_image *image);

#endif /* MC_RECORD_SAMPLERS_MODULES_H */

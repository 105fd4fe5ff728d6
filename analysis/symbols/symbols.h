/* SPDX-License-Identifier: MIT */
/*
 * Names for addresses: functions, lines and inlined frames.
 *
 * A file is used only if it is the one that was recorded, so a name is right or unknown. Files are
 * opened at a module's first lookup. Everything returned lives as long as the symbolizer, which
 * is for one thread at a time.
 */
#ifndef MC_SYMBOLS_H
#define MC_SYMBOLS_H

#include "common/names.h"
#include "model/options.h"

/* The folder of a trace in which `memcaller bundle` keeps the names. */
#define MC_BUNDLE_FOLDER "memcaller-symbols"

/* Strings are interned: equal ones are the same pointer. They may hold any bytes. */
struct mc_source_frame {
	/* Demangled and qualified, with no return type or suffix such as ".cold"; or NULL. */
	const char *function;
	const char *file;  /* as addr2line prints it, so usually absolute; or NULL */
	unsigned int line; /* 0 if unknown */
	bool inlined;	   /* the function was inlined into the next frame */
	/* An inlined wrapper, such as a fortified memcpy: it stands for the next frame's call. */
	bool artificial;
};

/* In hexadecimal, for the caller to free. */
char *mc_build_id_text(const uint8_t *bytes, size_t size);

/* Of the options, it uses the sysroot and the debug path. */
struct mc_symbolizer *mc_symbolizer_new(const struct mc_options *options);
void mc_symbolizer_free(struct mc_symbolizer *symbolizer);

/*
 * Looks for a bundle in `folder` and in the folders above it. Call it for each trace, before any
 * lookup.
 */
void mc_symbolizer_add_trace(struct mc_symbolizer *symbolizer, const char *folder);

/* Never NULL, and the same for one module, which must stay valid. Opens nothing. */
struct mc_binary *mc_symbolizer_binary(struct mc_symbolizer *symbolizer,
				       const struct mc_module *module);

/*
 * The struct mc_source_frame at an ELF address inside an instruction (a return address less the
 * bias, less 1), innermost first. Only the last is not inlined. Valid until the next lookup.
 */
const GArray *mc_binary_lookup(struct mc_binary *binary, uint64_t address);

/*
 * The same as frames of the profile, which must be the same one each time. Each site is looked up
 * once, and memcaller's own frames are dropped. The array lasts as long as the symbolizer.
 */
size_t mc_symbolizer_frames(struct mc_symbolizer *symbolizer, struct mc_profile *profile,
			    struct mc_site site, const struct mc_frame *const **frames);

/*
 * Where the file was loaded, given that these bytes of it were mapped as code from `start`. False
 * if the file wasn't found.
 */
bool mc_binary_bias(struct mc_binary *binary, uint64_t start, uint64_t size, uint64_t offset,
		    uint64_t *bias);

/* The variable that covers an ELF address, or NULL. */
const char *mc_binary_variable(struct mc_binary *binary, uint64_t address);

/* How many addresses got a function, and how many had neither a file nor a bundle to ask. */
struct mc_bundle_tally {
	size_t named;
	size_t missing;
};

/* Adds the names of the addresses (a GArray of uint64_t) to the bundle in the folder `trace`. */
bool mc_binary_bundle(struct mc_binary *binary, const GArray *addresses, const char *trace,
		      struct mc_bundle_tally *tally, GError **error);

/* About the modules that were looked up so far. */
const struct mc_warnings *mc_symbolizer_warnings(struct mc_symbolizer *symbolizer);

#endif

/* SPDX-License-Identifier: MIT */
/* Finds the files of a module, and accepts only those of the recorded build. */
#ifndef MC_SEARCH_H
#define MC_SEARCH_H

#include "symbols/elf-file.h"
#include "symbols/symbols.h"

struct mc_found_files {
	/* Owns each struct mc_elf_file that matched. */
	GPtrArray *files;
	/* The one among them with DWARF, or NULL. */
	struct mc_elf_file *debug;
	/* Owns the .dwp files that may be this build's. Each unit in one has its own id. */
	GPtrArray *packages;
	/* The first file that was in the right place but of another build, or NULL. */
	char *other_build;
	/* Why a file that exists couldn't be opened, or 0. */
	int error;
};

struct mc_search {
	char *sysroot;
	/* The user's, then the target's and this machine's. */
	GPtrArray *folders;
	size_t user_folders;
	/* The files directly inside the user's folders: a GPtrArray of paths for each build id. */
	GHashTable *by_build_id;
	/* Why a debuginfod server failed, after which none was asked again; or 0. */
	int server_error;
};

struct mc_search *mc_search_new(const struct mc_options *options);
void mc_search_free(struct mc_search *search);

/* A module with no build id is known by its size and time. The debug log has each file tried. */
void mc_search_module(struct mc_search *search, const struct mc_module *wanted,
		      struct mc_found_files *found);

/* Finds the file that dwz made of what `debug` shares with others; `link` is its recorded path. */
void mc_search_shared_debug(struct mc_search *search, const struct mc_elf_file *debug,
			    const char *link, const char *build_id, struct mc_found_files *found);

void mc_found_files_clear(struct mc_found_files *found);

#endif

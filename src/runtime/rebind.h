/* SPDX-License-Identifier: MIT */
/* Changes what the loader has bound, or will bind, in modules that it has finished with. */
#ifndef MC_RUNTIME_REBIND_H
#define MC_RUNTIME_REBIND_H

#include "runtime/dynamic.h"

struct mc_program_headers {
	const ElfW(Phdr) * first;
	unsigned int count;
};

struct mc_program_headers mc_program_headers(const struct link_map *module);

/* Keeps one read-only segment writable from one store to the next. Start it at 0. */
struct mc_editor {
	uintptr_t start, size;
	int protection; /* to go back to */
	bool failed;	/* some store couldn't be made */
};

/* Stores into a word of the module. Other threads see the old value or the new. */
void mc_edit(struct mc_editor *editor, const struct link_map *module, void *word, uintptr_t value);

/* Protects what was opened again. Returns whether every store was made. */
bool mc_edit_end(struct mc_editor *editor);

/* Sends the module's own calls of a function elsewhere. */
bool mc_rebind_import(const struct link_map *module, const char *name, void *function);

#endif /* MC_RUNTIME_REBIND_H */

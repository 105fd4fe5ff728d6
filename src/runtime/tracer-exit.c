/* SPDX-License-Identifier: MIT */
/*
 * exit() runs the tracer's destructors among all the others, and flushes stdio after them. The
 * calls that came later would have no events, and their blocks would look as if they were never
 * freed.
 */
#include "runtime/tracer.h"

#include "runtime/dynamic.h"

#define MAX_MODULES 8

static struct destructors {
	const struct link_map *module;
	void (*const *first)(void);
	size_t count;
} held[MAX_MODULES];
static size_t held_count;

void mc_hold_destructors(const struct link_map *module)
{
	ElfW(Dyn) *size = mc_dynamic_entry(module, DT_FINI_ARRAYSZ);
	struct mc_editor editor = { 0 };

	if (!size || !size->d_un.d_val || held_count == MAX_MODULES)
		return;
	held[held_count].module = module;
	held[held_count].first =
		mc_dynamic_address(module, mc_dynamic_entry(module, DT_FINI_ARRAY));
	held[held_count].count = size->d_un.d_val / sizeof(*held->first);
	mc_edit(&editor, module, &size->d_un.d_val, 0);
	held_count += mc_edit_end(&editor);
}

void mc_run_held_destructors(const struct link_map *module)
{
	for (struct destructors *each = held; each < held + held_count; each++)
		while (each->count && (!module || each->module == module))
			each->first[--each->count]();
}

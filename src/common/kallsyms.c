/* SPDX-License-Identifier: MIT */
#include "common/kallsyms.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/containers.h"
#include "common/error.h"

/* kallsyms has no sizes. Code this far past a symbol belongs to something that it doesn't list. */
#define LARGEST_FUNCTION (128 << 10)

struct mc_kallsyms {
	GArray *sorted; /* an entry with no name marks where code ends */
	GStringChunk *names;
};

/* A line is "ADDRESS TYPE NAME", perhaps followed by a tab and a module. */
static void add_line(struct mc_kallsyms *symbols, char *line)
{
	char *rest, *name;
	struct mc_kernel_function entry = { .address = strtoull(line, &rest, 16) };

	if (!entry.address || strlen(rest) < 4)
		return;
	name = rest + 3;
	name[strcspn(name, "\t\n")] = '\0';
	if (name[0] == '$') /* Arm's marks for code and data */
		return;
	if (strchr("tTwW", rest[1]) && !g_str_has_suffix(name, "_etext") &&
	    !g_str_has_suffix(name, "_einittext"))
		entry.name = g_string_chunk_insert(symbols->names, name);
	g_array_append_val(symbols->sorted, entry);
}

static int by_address(const void *left, const void *right)
{
	const struct mc_kernel_function *a = left, *b = right;

	return MC_COMPARE(a->address, b->address);
}

struct mc_kallsyms *mc_kallsyms_load(const char *path, GError **error)
{
	struct mc_kallsyms *symbols = g_new(struct mc_kallsyms, 1);
	FILE *file = fopen(path, "re");
	char line[1024];

	symbols->sorted = g_array_new(FALSE, FALSE, sizeof(struct mc_kernel_function));
	symbols->names = g_string_chunk_new(1 << 16);
	if (file) {
		while (fgets(line, sizeof(line), file))
			add_line(symbols, line);
		fclose(file);
	}
	if (symbols->sorted->len) {
		g_array_sort(symbols->sorted, by_address);
		return symbols;
	}
	mc_fail(error,
		"%s shows no addresses. Run as root or with CAP_SYSLOG, or have root run: "
		"sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1",
		path);
	mc_kallsyms_free(symbols);
	return NULL;
}

void mc_kallsyms_free(struct mc_kallsyms *symbols)
{
	g_array_unref(symbols->sorted);
	g_string_chunk_free(symbols->names);
	g_free(symbols);
}

struct mc_kernel_function *mc_kallsyms_find(struct mc_kallsyms *symbols, uint64_t address)
{
	struct mc_kernel_function *first = (void *)symbols->sorted->data, *found = first;

	for (size_t count = symbols->sorted->len; count > 1; count -= count / 2)
		if (found[count / 2].address <= address)
			found += count / 2;
	/* Of several names for one address, the kernel lists the best first. */
	while (found > first && found[-1].address == found->address && found[-1].name)
		found--;
	return found->name && address - found->address < LARGEST_FUNCTION ? found : NULL;
}

uint64_t mc_kallsyms_address(const struct mc_kallsyms *symbols, const char *name)
{
	mc_for_each_item(const struct mc_kernel_function, function, symbols->sorted) {
		if (!g_strcmp0(function->name, name))
			return function->address;
	}
	return 0;
}

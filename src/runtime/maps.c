/* SPDX-License-Identifier: MIT */
#include "runtime/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/bytes.h"

#define FIELDS_BEFORE_PATH 5

static bool test_line(char *text, mc_mapping_test *test, void *data)
{
	struct mc_mapping_line line = { .start = strtoul(text, &text, 16) };

	if (*text != '-')
		return false;
	line.end = strtoul(text + 1, &text, 16);
	line.accessible = strncmp(text, " ---", strlen(" ---")) != 0;
	for (int field = 0; field < FIELDS_BEFORE_PATH; field++) {
		text += strcspn(text, " ");
		text += strspn(text, " ");
	}
	line.path = text;
	return test(&line, data);
}

bool mc_search_maps(char *buffer, size_t size, mc_mapping_test *test, void *data)
{
	long maps = mc_open_to_read("/proc/self/maps"), got;
	size_t length = 0;
	bool found = false;
	char chunk[256];

	if (maps < 0)
		return false;
	while (!found && (got = mc_syscall(SYS_read, maps, chunk, sizeof(chunk))) > 0) {
		for (long i = 0; i < got && !found; i++) {
			if (chunk[i] == '\n') {
				buffer[length] = '\0';
				found = test_line(buffer, test, data);
				length = 0;
			} else if (length < size - 1) {
				buffer[length++] = chunk[i];
			}
		}
	}
	mc_syscall(SYS_close, maps);
	return found;
}

struct search {
	uintptr_t address;
	char *path;
};

static bool keep_path(const struct mc_mapping_line *line, void *data)
{
	const struct search *search = data;

	return search->address >= line->start && search->address < line->end &&
	       mc_copy_text(search->path, line->path, PATH_MAX);
}

static bool path_from_maps(char *path, uintptr_t address)
{
	return mc_search_maps(path, PATH_MAX, keep_path, &(struct search){ address, path });
}

void mc_program_path(char *path)
{
	const char *name = (const char *)getauxval(AT_EXECFN);
	long length = -1;

	/* With no interpreter, the loader was run as a command and is /proc/self/exe. */
	if (getauxval(AT_BASE))
		length = mc_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, PATH_MAX - 1);
	if (length > 0)
		path[length] = '\0';
	else if (!path_from_maps(path, getauxval(AT_PHDR)))
		mc_copy_text(path, name ? name : "", PATH_MAX);
}

void mc_library_path(char *path, const char *name, uintptr_t start)
{
	if (start == getauxval(AT_SYSINFO_EHDR))
		mc_copy_text(path, "[vdso]", PATH_MAX);
	else if (name[0] == '/' || !path_from_maps(path, start))
		mc_copy_text(path, name, PATH_MAX);
}

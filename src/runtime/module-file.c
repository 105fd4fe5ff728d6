/* SPDX-License-Identifier: MIT */
#include "runtime/module-file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/state.h"

#define FIELDS_BEFORE_PATH 5

/* Turns a line of /proc/self/maps into its path, if it covers the address. */
static bool keep_path(char *line, uintptr_t address)
{
	char *rest;
	uintptr_t start = strtoul(line, &rest, 16);

	if (*rest != '-' || address < start || address >= strtoul(rest + 1, NULL, 16))
		return false;
	for (int field = 0; field < FIELDS_BEFORE_PATH; field++) {
		rest += strcspn(rest, " ");
		rest += strspn(rest, " ");
	}
	return mc_copy_text(line, rest, PATH_MAX);
}

static bool path_from_maps(char *path, uintptr_t address)
{
	int maps = -1;
	size_t length = 0;
	bool found = false;
	char buffer[256];
	long got;

	if (!mc_process.sandboxed)
		maps = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
	if (maps < 0)
		return false;
	while (!found && (got = syscall(SYS_read, maps, buffer, sizeof(buffer))) > 0) {
		for (long i = 0; i < got && !found; i++) {
			if (buffer[i] == '\n') {
				path[length] = '\0';
				found = keep_path(path, address);
				length = 0;
			} else if (length < PATH_MAX - 1) {
				path[length++] = buffer[i];
			}
		}
	}
	syscall(SYS_close, maps);
	return found;
}

void mc_program_path(char *path)
{
	const char *name = (const char *)getauxval(AT_EXECFN);
	long length = -1;

	/* With no interpreter, the loader was run as a command and is /proc/self/exe. */
	if (getauxval(AT_BASE))
		length = syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, PATH_MAX - 1);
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

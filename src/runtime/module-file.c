/* SPDX-License-Identifier: MIT */
#include "runtime/module-file.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/auxv.h>

#include "base/bytes.h"
#include "base/seccomp.h"
#include "runtime/maps.h"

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

bool mc_stat(const char *path, struct statx *status)
{
	return !mc_syscall(SYS_statx, AT_FDCWD, path, 0, STATX_BASIC_STATS, status);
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

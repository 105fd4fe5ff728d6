/* SPDX-License-Identifier: MIT */
#include "shim/shim.h"

#include <stdlib.h>

#include "base/file.h"

/* Opening anything else might have an effect. */
static bool is_program(const char *path)
{
	struct statx status;

	return mc_stat(path, &status) && S_ISREG(status.stx_mode) && status.stx_mode & 0111;
}

static bool file_runs_on_musl(const char *path, int interpreters)
{
	struct mc_program_file file;

	mc_program_file_read(&file, path);
	if (!file.interpreter || interpreters == MC_MAX_INTERPRETERS)
		return strstr(file.loader, "/ld-musl-");
	return is_program(file.interpreter) &&
	       file_runs_on_musl(file.interpreter, interpreters + 1);
}

static bool first_in_path_runs_on_musl(const char *name)
{
	const char *folder = getenv("PATH") ?: "/bin:/usr/bin";

	for (size_t length;; folder += length + 1) {
		length = strcspn(folder, ":");

		char path[strnlen(name, NAME_MAX) + (length < PATH_MAX ? length : 0) + 2];
		size_t used = length < PATH_MAX ? mc_copy_text(path, folder, length + 1) : 0;

		if (used)
			path[used++] = '/';
		mc_copy_text(path + used, name, sizeof(path) - used);
		if (is_program(path))
			return file_runs_on_musl(path, 0);
		if (!folder[length])
			return false;
	}
}

bool mc_runs_on_musl(const char *program, bool search)
{
	MC_KEEP_ERRNO();

	if (!program || !mc_may_call(SYS_close))
		return false;
	if (search && !strchr(program, '/'))
		return first_in_path_runs_on_musl(program);
	return is_program(program) && file_runs_on_musl(program, 0);
}

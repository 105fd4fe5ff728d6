/* SPDX-License-Identifier: MIT */
#include "shim/exec-target.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/seccomp.h"
#include "runtime/module-file.h"

#define MAX_INTERPRETERS 4

union start {
	ElfW(Ehdr) elf;
	char text[256];
};

static bool read_at(int fd, void *to, size_t size, uintptr_t offset)
{
	return mc_syscall(SYS_lseek, fd, offset, SEEK_SET) >= 0 &&
	       mc_syscall(SYS_read, fd, to, size) > 0;
}

static bool names_musl(int fd, const ElfW(Ehdr) * header)
{
	ElfW(Phdr) segment = { 0 };
	char loader[64] = "";

	for (unsigned int i = 0; i < header->e_phnum && segment.p_type != PT_INTERP; i++)
		if (!read_at(fd, &segment, sizeof(segment), header->e_phoff + i * sizeof(segment)))
			return false;
	return segment.p_type == PT_INTERP &&
	       read_at(fd, loader, sizeof(loader) - 1, segment.p_offset) &&
	       strstr(loader, "/ld-musl-");
}

/* Opening anything else might have an effect. */
static bool is_program(const char *path)
{
	struct statx status;

	return mc_stat(path, &status) && S_ISREG(status.stx_mode) && status.stx_mode & 0111;
}

static bool file_runs_on_musl(const char *path, int interpreters)
{
	long fd = mc_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	union start start = { .text = "" };
	char *interpreter;
	bool musl;

	if (fd < 0)
		return false;
	musl = read_at(fd, &start, sizeof(start) - 1, 0) && !memcmp(start.text, ELFMAG, SELFMAG) &&
	       names_musl(fd, &start.elf);
	mc_syscall(SYS_close, fd);
	if (memcmp(start.text, "#!", 2) != 0 || interpreters == MAX_INTERPRETERS)
		return musl;
	interpreter = start.text + 2 + strspn(start.text + 2, " \t");
	interpreter[strcspn(interpreter, " \t\n")] = '\0';
	return is_program(interpreter) && file_runs_on_musl(interpreter, interpreters + 1);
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
	int saved_errno = errno;
	bool musl;

	if (!program || !mc_may_call(SYS_close))
		return false;
	if (search && !strchr(program, '/'))
		musl = first_in_path_runs_on_musl(program);
	else
		musl = is_program(program) && file_runs_on_musl(program, 0);
	errno = saved_errno;
	return musl;
}

/* SPDX-License-Identifier: MIT */
#include "collector/unrecorded.h"

#include <fcntl.h>
#include <glib.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "runtime/arena-format.h"

#define MAX_INTERPRETERS 4

extern const ElfW(Ehdr) __ehdr_start;

static bool has_interpreter(int fd, const ElfW(Ehdr) * header)
{
	ElfW(Phdr) segment;

	for (unsigned int i = 0; i < header->e_phnum; i++)
		if (pread(fd, &segment, sizeof(segment), header->e_phoff + i * sizeof(segment)) ==
			    sizeof(segment) &&
		    segment.p_type == PT_INTERP)
			return true;
	return false;
}

static const char *fault_of_elf(int fd, const ElfW(Ehdr) * header, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	if (header->e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS])
		return "it has another word size. Record it with a memcaller built for its own.";
	if (header->e_machine != __ehdr_start.e_machine)
		return "it is for another CPU. Record it with a memcaller built for that one.";
	if (!has_interpreter(fd, header) && !g_str_has_prefix(name, "ld-") &&
	    !g_str_has_prefix(name, "ld.so"))
		return "it is statically linked, so nothing can be preloaded. Link it dynamically.";
	return NULL;
}

static bool gains_privilege(const char *path, const struct stat *file)
{
	return (file->st_mode & S_ISUID && file->st_uid != getuid()) ||
	       (file->st_mode & S_ISGID && file->st_gid != getgid()) ||
	       (getuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

static const char *fault_of_file(const char *path, int interpreters)
{
	union {
		ElfW(Ehdr) elf;
		char text[256];
	} start = { .text = "" };
	const char *fault = NULL;
	struct stat file;
	int fd;

	if (stat(path, &file) || !S_ISREG(file.st_mode))
		return NULL;
	if (gains_privilege(path, &file))
		return "it is set-uid, set-gid or has file capabilities, so the loader ignores "
		       "preloads. Record it as its owner, or record a plain copy.";
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return NULL;
	if (read(fd, start.text, sizeof(start.text) - 1) > 0 &&
	    !memcmp(start.text, ELFMAG, SELFMAG))
		fault = fault_of_elf(fd, &start.elf, path);
	close(fd);

	if (g_str_has_prefix(start.text, "#!") && interpreters < MAX_INTERPRETERS) {
		char *interpreter = g_strchug(start.text + 2);

		interpreter[strcspn(interpreter, " \t\n")] = '\0';
		return fault_of_file(interpreter, interpreters + 1);
	}
	return fault;
}

char *mc_why_unrecorded(const char *program, uint32_t flags)
{
	g_autofree char *path = g_find_program_in_path(program);
	const char *fault = path ? fault_of_file(path, 0) : NULL;

	if (!fault && flags & MC_EXEC_NO_PRELOAD)
		fault = "it was started without LD_PRELOAD or " MC_ARENA_VARIABLE
			" in its environment. Pass both on.";
	if (!fault && flags & MC_EXEC_OTHER_USER)
		fault = "it runs as another user, who can't attach the recording's memory. "
			"Record as that user, or name one of its groups with --allow-group.";
	if (!fault)
		fault = "it ended before memcaller's library started in it, or couldn't load that or "
			"attach its memory. Under ulimit -v, try a smaller --arena-size.";
	return g_strdup(fault);
}

/* SPDX-License-Identifier: MIT */
#include "record/collector/unrecorded.h"

#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/shm-layout.h"

#define MAX_INTERPRETERS 4
#define OLDEST_GLIBC_MINOR 35
#define LOADER_FAILURE 127

extern const ElfW(Ehdr) __ehdr_start;

static const char musl[] =
	"it uses musl, and memcaller's library needs glibc. Build it against glibc 2.35 or later.";
static const char other_libc[] =
	"its libc isn't glibc, which memcaller's library needs. Build it against glibc 2.35 or later.";
static const char old_glibc[] =
	"its glibc is older than 2.35, which memcaller's library needs. Run it with a newer one.";

/* NULL for a static program. */
static char *read_interpreter(int fd, const ElfW(Ehdr) * header)
{
	char path[PATH_MAX] = "";
	ElfW(Phdr) segment;

	for (unsigned int i = 0; i < header->e_phnum; i++)
		if (pread(fd, &segment, sizeof(segment), header->e_phoff + i * sizeof(segment)) ==
			    sizeof(segment) &&
		    segment.p_type == PT_INTERP &&
		    pread(fd, path, sizeof(path) - 1, segment.p_offset) > 0)
			return g_strdup(path);
	return NULL;
}

/* The N of glibc 2.N, or 0. A loader had it in its name up to 2.33, and has it in its banner since.
 */
static unsigned long glibc_minor_version(const char *loader)
{
	static const char name[] = "/ld-2.", banner[] = "release version 2.";
	g_autofree char *real = realpath(loader, NULL), *bytes = NULL;
	const char *found;
	size_t size;

	if (!real || !g_file_test(real, G_FILE_TEST_IS_REGULAR))
		return 0;
	if (g_str_has_prefix(strrchr(real, '/'), name))
		return strtoul(strrchr(real, '/') + strlen(name), NULL, 10);
	if (!g_file_get_contents(real, &bytes, &size, NULL))
		return 0;
	found = memmem(bytes, size, banner, strlen(banner));
	return found ? strtoul(found + strlen(banner), NULL, 10) : 0;
}

static const char *fault_of_loader(const char *loader)
{
	g_autofree char *name = g_path_get_basename(loader);
	unsigned long minor;

	if (g_str_has_prefix(name, "ld-musl"))
		return musl;
	if (strstr(name, "uClibc") || g_str_has_prefix(name, "linker"))
		return other_libc;
	minor = glibc_minor_version(loader);
	return minor && minor < OLDEST_GLIBC_MINOR ? old_glibc : NULL;
}

static const char *fault_of_elf(int fd, const ElfW(Ehdr) * header, const char *path)
{
	g_autofree char *name = g_path_get_basename(path), *loader = read_interpreter(fd, header);

	if (header->e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS])
		return "it has another word size. Record it with a memcaller built for its own.";
	if (header->e_machine != __ehdr_start.e_machine)
		return "it is for another CPU. Record it with a memcaller built for that one.";
	if (loader)
		return fault_of_loader(loader);
	if (g_str_has_prefix(name, "ld-") || g_str_has_prefix(name, "ld.so"))
		return fault_of_loader(path);
	return "it is statically linked, so nothing can be preloaded. Link it dynamically.";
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

static const char *fault_of_program(const char *program)
{
	g_autofree char *path = g_find_program_in_path(program);

	return path ? fault_of_file(path, 0) : NULL;
}

bool mc_preload_is_fatal(const char *program)
{
	const char *fault = fault_of_program(program);

	return fault == musl || fault == other_libc || fault == old_glibc;
}

static const char *fault_of_start(uint32_t flags)
{
	if (flags & MC_EXEC_MUSL)
		return musl;
	if (flags & MC_EXEC_NO_PRELOAD)
		return "it was started without LD_PRELOAD or " MC_SHM_VARIABLE
		       " in its environment. Pass both on.";
	if (flags & MC_EXEC_DISABLED)
		return "MEMCALLER_DISABLE=1 is in its environment. Unset that.";
	if (flags & MC_EXEC_SANDBOXED)
		return "it inherits a seccomp filter that would kill it for memcaller's own system "
		       "calls, so memcaller stayed out of it. Record it without the filter.";
	if (flags & MC_EXEC_OTHER_IPC)
		return "it runs in another IPC namespace, which lacks the recording's memory. Run "
		       "memcaller inside that namespace.";
	if (flags & MC_EXEC_OTHER_USER)
		return "it runs as another user, who can't attach the recording's memory. "
		       "Record as that user, or name one of its groups with --allow-group.";
	if (flags & MC_EXEC_OTHER_ROOT)
		return "the cause is unknown, since it runs under another root folder. That must "
		       "have glibc 2.35 or later, and memcaller's libraries at the same path.";
	return NULL;
}

char *mc_why_unrecorded(const char *program, uint32_t flags, int status)
{
	/* Under another root, its path names another file than it does here. */
	const char *fault = flags & MC_EXEC_OTHER_ROOT ? NULL : fault_of_program(program);

	fault = fault ?: fault_of_start(flags);
	if (fault)
		return g_strdup(fault);
	if (status < 0)
		return g_strdup_printf("signal %d (%s) killed it, and memcaller's library had not "
				       "started in it.",
				       -status, strsignal(-status));
	if (status == LOADER_FAILURE)
		return g_strdup(
			"it exited with 127, and memcaller's library had not started in it. "
			"If the dynamic loader failed, standard error says why.");
	return g_strdup("memcaller's library never started in it. The cause is unknown.");
}

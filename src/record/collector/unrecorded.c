/* SPDX-License-Identifier: MIT */
#include "record/collector/collector.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"

#define OLDEST_GLIBC_MINOR 35
#define LOADER_FAILURE 127

extern const ElfW(Ehdr) __ehdr_start;

static const char musl[] =
	"it uses musl, and memcaller's library needs glibc. Build it against glibc 2.35 or later.";
static const char other_libc[] =
	"its libc isn't glibc, which memcaller's library needs. Build it against glibc 2.35 or later.";
static const char old_glibc[] =
	"its glibc is older than 2.35, which memcaller's library needs. Run it with a newer one.";

/* The N of glibc 2.N, or 0. Up to 2.33 it is in the loader's name, and since in its banner. */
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

static const char *cause_in_loader(const char *loader)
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

static const char *cause_in_elf(const struct mc_program_file *file, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	if (file->elf.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS])
		return "it has another word size. Record it with a memcaller built for its own.";
	if (file->elf.e_machine != __ehdr_start.e_machine)
		return "it is for another CPU. Record it with a memcaller built for that one.";
	if (*file->loader)
		return cause_in_loader(file->loader);
	if (g_str_has_prefix(name, "ld-") || g_str_has_prefix(name, "ld.so"))
		return cause_in_loader(path);
	return "it is statically linked, so nothing can be preloaded. Link it dynamically.";
}

static bool gains_privilege(const char *path, const struct stat *file)
{
	return (file->st_mode & S_ISUID && file->st_uid != getuid()) ||
	       (file->st_mode & S_ISGID && file->st_gid != getgid()) ||
	       (getuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

static const char *cause_in_file(const char *path, int interpreters)
{
	struct mc_program_file file;
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	if (gains_privilege(path, &status))
		return "it is set-uid, set-gid or has file capabilities, so the loader ignores "
		       "preloads. Record it as its owner, or record a plain copy.";
	mc_program_file_read(&file, path);
	if (file.interpreter && interpreters < MC_MAX_INTERPRETERS)
		return cause_in_file(file.interpreter, interpreters + 1);
	return file.is_elf ? cause_in_elf(&file, path) : NULL;
}

static const char *cause_in_program(const char *program)
{
	g_autofree char *path = g_find_program_in_path(program);

	return path ? cause_in_file(path, 0) : NULL;
}

bool mc_preload_is_fatal(const char *program)
{
	const char *cause = cause_in_program(program);

	return cause == musl || cause == other_libc || cause == old_glibc;
}

static const char *cause_in_start(uint32_t flags)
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
	const char *cause = flags & MC_EXEC_OTHER_ROOT ? NULL : cause_in_program(program);

	cause = cause ?: cause_in_start(flags);
	if (cause)
		return g_strdup(cause);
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

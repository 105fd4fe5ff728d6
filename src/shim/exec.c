/* SPDX-License-Identifier: MIT */
/*
 * Tells the collector of each program that is started, so that it can name one that never reports
 * in. The environment is left as the program made it. All of this may run in a child of vfork.
 */
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/arena.h"
#include "runtime/clock.h"
#include "shim/hook.h"

#define STARTS_WITH(text, prefix) (!strncmp(text, prefix, sizeof(prefix) - 1))

/* What the next program inherits from this process. */
static uint32_t isolation(void)
{
	struct shmid_ds segment;
	uint32_t flags = 0;
	struct stat root;

	if (mc_process.sandboxed)
		return 0;
	if (shmctl(mc_arena->segment, IPC_STAT, &segment) && errno == EINVAL)
		flags |= MC_EXEC_OTHER_IPC;
	if (!stat("/", &root) &&
	    (root.st_dev != mc_arena->root_device || root.st_ino != mc_arena->root_inode))
		flags |= MC_EXEC_OTHER_ROOT;
	return flags;
}

static uint32_t obstacles(char *const envp[])
{
	bool arena = false, preload = false, disabled = false;

	for (; envp && *envp; envp++) {
		arena |= STARTS_WITH(*envp, MC_ARENA_VARIABLE "=");
		preload |= STARTS_WITH(*envp, "LD_PRELOAD=") && strstr(*envp, "memcaller");
		disabled |= !strcmp(*envp, "MEMCALLER_DISABLE=1");
	}
	return (arena && preload ? 0 : MC_EXEC_NO_PRELOAD) | (disabled ? MC_EXEC_DISABLED : 0) |
	       (geteuid() == mc_arena->owner_uid ? 0 : MC_EXEC_OTHER_USER);
}

static void announce(pid_t pid, uint64_t time_ns, const char *path, char *const envp[])
{
	char absolute[sizeof(mc_arena->execs->path)];
	int saved_errno = errno;
	long length = 0;

	if (!path)
		path = "";
	if (path[0] != '/' && strchr(path, '/') && !mc_process.sandboxed)
		length = syscall(SYS_getcwd, absolute, sizeof(absolute) - 1);
	if (length > 0) {
		absolute[length - 1] = '/';
		mc_copy_text(absolute + length, path, sizeof(absolute) - length);
	}
	mc_exec_add(pid, obstacles(envp) | isolation(), time_ns, length > 0 ? absolute : path);
	errno = saved_errno;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument list */
#define EXEC(name, parameters, arguments, path, envp)                        \
	MC_INTERPOSE(int, name, parameters)                                  \
	{                                                                    \
		int result;                                                  \
                                                                             \
		mc_shim_start();                                             \
		if (mc_arena)                                                \
			announce(getpid(), mc_now(), path, envp);            \
		result = MC_REAL(name) arguments;                            \
		if (mc_arena)                                                \
			mc_exec_add(getpid(), MC_EXEC_FAILED, mc_now(), ""); \
		return result;                                               \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/* The vector is on the stack, since a child of vfork can't allocate. */
#define EXEC_LIST(name, with_vector, envp)                                       \
	MC_DECLARE_HOOK(int, name, #name, (const char *path, char *first, ...)); \
	int hook_##name(const char *path, char *first, ...)                      \
	{                                                                        \
		size_t count = 1;                                                \
		va_list list;                                                    \
		int result;                                                      \
                                                                                 \
		va_start(list, first);                                           \
		for (char *word = first; word; word = va_arg(list, char *))      \
			count++;                                                 \
		va_end(list);                                                    \
                                                                                 \
		char *argv[count];                                               \
                                                                                 \
		argv[0] = first;                                                 \
		va_start(list, first);                                           \
		for (size_t i = 1; i < count; i++)                               \
			argv[i] = va_arg(list, char *);                          \
		result = hook_##with_vector(path, argv, envp);                   \
		va_end(list);                                                    \
		return result;                                                   \
	}

#define SPAWN(name)                                                                                \
	MC_INTERPOSE(int, name,                                                                    \
		     (pid_t * result, const char *path, const posix_spawn_file_actions_t *actions, \
		      const posix_spawnattr_t *attributes, char *const argv[],                     \
		      char *const envp[]))                                                         \
	{                                                                                          \
		uint64_t before = mc_now();                                                        \
		pid_t child;                                                                       \
		int error;                                                                         \
                                                                                                   \
		mc_shim_start();                                                                   \
		result = result ? result : &child;                                                 \
		error = MC_REAL(name)(result, path, actions, attributes, argv, envp);              \
		if (mc_arena && !error)                                                            \
			announce(*result, before, path, envp);                                     \
		return error;                                                                      \
	}

/* libc starts the shell itself and keeps its pid, so only a sure failure can be told. */
/* NOLINTBEGIN(bugprone-macro-parentheses): an argument list */
#define SHELL(type, name, parameters, arguments)                                    \
	MC_INTERPOSE(type, name, parameters)                                        \
	{                                                                           \
		mc_shim_start();                                                    \
		if (mc_arena && command && obstacles(environ) & MC_EXEC_NO_PRELOAD) \
			announce(0, mc_now(), "/bin/sh", environ);                  \
		return MC_REAL(name) arguments;                                     \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
EXEC(execve, (const char *path, char *const argv[], char *const envp[]), (path, argv, envp),
     path, envp)
EXEC(execvpe, (const char *path, char *const argv[], char *const envp[]), (path, argv, envp),
     path, envp)
EXEC(execv, (const char *path, char *const argv[]), (path, argv), path, environ)
EXEC(execvp, (const char *path, char *const argv[]), (path, argv), path, environ)
EXEC(fexecve, (int fd, char *const argv[], char *const envp[]), (fd, argv, envp),
     argv ? argv[0] : NULL, envp)
EXEC(execveat, (int fd, const char *path, char *const argv[], char *const envp[], int flags),
     (fd, path, argv, envp, flags), path, envp)
EXEC_LIST(execl, execve, environ)
EXEC_LIST(execlp, execvpe, environ)
EXEC_LIST(execle, execve, va_arg(list, char **))
SPAWN(posix_spawn)
SPAWN(posix_spawnp)
SHELL(int, system, (const char *command), (command))
SHELL(FILE *, popen, (const char *command, const char *mode), (command, mode))
/* clang-format on */

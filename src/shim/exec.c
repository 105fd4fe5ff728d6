/* SPDX-License-Identifier: MIT */
/*
 * Tells the collector of each program that is started, so that it can name one that never reports
 * in. The environment is left as the program made it, unless our presence would kill the next one.
 * All of this may run in a child of vfork.
 */
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/shm.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/clock.h"
#include "runtime/shm.h"
#include "runtime/tracer.h"
#include "shim/shim.h"
#include "unwind/system.h"

#define PRELOAD "LD_PRELOAD="
#define OUR_LIBRARIES "libmemcaller"

#define STARTS_WITH(text, prefix) (!strncmp(text, prefix, sizeof(prefix) - 1))

/* Checks each page once, as long as the reading moves on from page to page. */
static bool can_read(const void *address, uintptr_t *good_page)
{
	uintptr_t page = (uintptr_t)address & -MC_SMALLEST_PAGE;

	if (page != *good_page && !mc_is_passable(address, 1))
		return false;
	*good_page = page;
	return true;
}

static bool can_read_text(const char *text, uintptr_t *good_page)
{
	for (; can_read(text, good_page); text++)
		if (!*text)
			return true;
	return false;
}

/* Returns how many variables there are, or -1 for a call that will fail with EFAULT. */
static long check_pointers(const char *path, char *const envp[])
{
	uintptr_t list_page = 1, text_page = 1;
	long count = 0;

	if (path && !can_read_text(path, &text_page))
		return -1;
	for (; envp; count++) {
		if (!can_read(&envp[count], &list_page))
			return -1;
		if (!envp[count])
			break;
		if (!can_read_text(envp[count], &text_page))
			return -1;
	}
	return count;
}

/* Returns 0 if the environment doesn't preload us. */
static size_t preload_size(char *const envp[])
{
	for (; envp && *envp; envp++)
		if (STARTS_WITH(*envp, PRELOAD) && strstr(*envp, OUR_LIBRARIES))
			return strlen(*envp) + 2;
	return 0;
}

static char *without_our_libraries(char *to, const char *variable)
{
	char *end = to + mc_copy_text(to, PRELOAD, sizeof(PRELOAD));

	for (const char *entry = variable + strlen(PRELOAD); *entry; entry += strspn(entry, ": ")) {
		size_t length = mc_copy_text(end, entry, strcspn(entry, ": ") + 1);

		entry += length;
		if (!strstr(end, OUR_LIBRARIES)) {
			end += length;
			*end++ = ':';
		}
		*end = '\0';
	}
	return to;
}

/* The first of two settings is the one that counts. */
static char **without_us(char **room, char *preload, char *const envp[], long count)
{
	room[0] = MC_DISABLE_VARIABLE "=1";
	for (long i = 0; i < count; i++) {
		room[1 + i] = envp[i];
		if (preload && STARTS_WITH(envp[i], PRELOAD) && strstr(envp[i], OUR_LIBRARIES)) {
			room[1 + i] = without_our_libraries(preload, envp[i]);
			preload = NULL;
		}
	}
	room[1 + count] = NULL;
	return room;
}

/* execvp, execvpe and posix_spawnp look in PATH. */
#define SEARCHES(name) (STARTS_WITH(#name, "execvp") || STARTS_WITH(#name, "posix_spawnp"))

/* Declares "variables", which is -1 if the call is only to be passed on, "off" and "next_envp". */
#define PREPARE(path, search, envp)                                                  \
	long variables = mc_shim_is_running() ? check_pointers(path, envp) : -1;     \
	size_t preloaded = variables >= 0 ? preload_size(envp) : 0;                  \
	bool off = variables >= 0 && (mc_sandbox_would_kill_runtime() ||             \
				      (preloaded && mc_runs_on_musl(path, search))); \
	char *room[off ? variables + 2 : 1], preload[off ? preloaded + 1 : 1];       \
	char *const *next_envp = off ? without_us(room, preload, envp, variables) : (envp)

/* What the next program inherits from this process. */
static uint32_t isolation(bool off)
{
	struct shmid_ds segment;
	uint32_t flags = 0;
	struct statx root;

	if (off)
		return mc_sandbox_would_kill_runtime() ? MC_EXEC_SANDBOXED : MC_EXEC_MUSL;
	if (shmctl(mc_shm->segment, IPC_STAT, &segment) && errno == EINVAL)
		flags |= MC_EXEC_OTHER_IPC;
	if (mc_stat("/", &root) &&
	    (makedev(root.stx_dev_major, root.stx_dev_minor) != mc_shm->root_device ||
	     root.stx_ino != mc_shm->root_inode))
		flags |= MC_EXEC_OTHER_ROOT;
	return flags;
}

static uint32_t obstacles(char *const envp[])
{
	bool shm = false, preload = preload_size(envp), disabled = false;
	long user = mc_may_call(SYS_geteuid) ? (long)geteuid() : -1;

	for (; envp && *envp; envp++) {
		shm |= STARTS_WITH(*envp, MC_SHM_VARIABLE "=");
		disabled |= STARTS_WITH(*envp, MC_DISABLE_VARIABLE "=") &&
			    mc_means_disabled(*envp + sizeof(MC_DISABLE_VARIABLE));
	}
	return (shm && preload ? 0 : MC_EXEC_NO_PRELOAD) |
	       (user == -1 || (uid_t)user == mc_shm->owner_uid ? 0 : MC_EXEC_OTHER_USER) |
	       (disabled ? MC_EXEC_DISABLED : 0);
}

static void announce(pid_t pid, uint64_t time_ns, const char *path, char *const envp[], bool off)
{
	char absolute[sizeof(mc_shm->execs->path)];
	MC_KEEP_ERRNO();

	if (!path)
		path = "";
	if (strchr(path, '/') && mc_absolute_path(absolute, path, sizeof(absolute)))
		path = absolute;
	mc_exec_add(pid, obstacles(envp) | isolation(off), time_ns, path);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument list */
#define EXEC_AS(name, parameters, envp, path, real_call)                            \
	MC_HOOK(int, name, parameters)                                              \
	{                                                                           \
		PREPARE(path, SEARCHES(name), envp);                                \
		int result;                                                         \
                                                                                    \
		if (variables >= 0 && mc_shm)                                       \
			announce(mc_process_id(), mc_now(), path, envp, off);       \
		if (variables >= 0)                                                 \
			mc_tracer_end_image();                                      \
		result = (real_call);                                               \
		if (variables >= 0 && mc_shm)                                       \
			mc_exec_add(mc_process_id(), MC_EXEC_FAILED, mc_now(), ""); \
		return result;                                                      \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/* The vector is on the stack, since a child of vfork can't allocate. */
#define EXEC_LIST(name, with_vector, envp)                                  \
	MC_HOOK(int, name, (const char *path, char *first, ...))            \
	{                                                                   \
		size_t count = 1;                                           \
		va_list list;                                               \
		int result;                                                 \
                                                                            \
		va_start(list, first);                                      \
		for (char *word = first; word; word = va_arg(list, char *)) \
			count++;                                            \
		va_end(list);                                               \
                                                                            \
		char *argv[count];                                          \
                                                                            \
		argv[0] = first;                                            \
		va_start(list, first);                                      \
		for (size_t i = 1; i < count; i++)                          \
			argv[i] = va_arg(list, char *);                     \
		result = hook_##with_vector(path, argv, envp);              \
		va_end(list);                                               \
		return result;                                              \
	}

#define SPAWN(name)                                                                            \
	MC_HOOK(int, name,                                                                     \
		(pid_t * result, const char *path, const posix_spawn_file_actions_t *actions,  \
		 const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])) \
	{                                                                                      \
		PREPARE(path, SEARCHES(name), envp);                                           \
		uint64_t before = mc_now();                                                    \
		pid_t child;                                                                   \
		int error;                                                                     \
                                                                                               \
		result = result ? result : &child;                                             \
		error = MC_REAL(name)(result, path, actions, attributes, argv, next_envp);     \
		if (variables >= 0 && mc_shm && !error)                                        \
			announce(*result, before, path, envp, off);                            \
		return error;                                                                  \
	}

/* libc starts the shell itself and keeps its pid, so only a sure failure can be told. */
/* NOLINTBEGIN(bugprone-macro-parentheses): an argument list */
#define SHELL(type, name, parameters, arguments)                     \
	MC_HOOK(type, name, parameters)                              \
	{                                                            \
		char **envp = environ;                               \
		PREPARE(NULL, false, envp);                          \
		type result;                                         \
                                                                     \
		if (variables >= 0 && mc_shm && command &&           \
		    (off || obstacles(envp) & MC_EXEC_NO_PRELOAD))   \
			announce(0, mc_now(), "/bin/sh", envp, off); \
		if (!off)                                            \
			return MC_REAL(name) arguments;              \
		environ = (char **)next_envp;                        \
		result = MC_REAL(name) arguments;                    \
		environ = envp;                                      \
		return result;                                       \
	}

/* Another library may stand in for execv alone, so it is called by that name where it can be. */
#define EXEC_IN_ENVIRON(name, with_envp)                                     \
	EXEC_AS(name, (const char *path, char *const argv[]), environ, path, \
		off ? MC_REAL(with_envp)(path, argv, next_envp) : MC_REAL(name)(path, argv))

#define EXEC(name, parameters, arguments, path) \
	EXEC_AS(name, parameters, envp, path, MC_REAL(name) arguments)
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
EXEC(execve, (const char *path, char *const argv[], char *const envp[]), (path, argv, next_envp),
     path)
EXEC(execvpe, (const char *path, char *const argv[], char *const envp[]), (path, argv, next_envp),
     path)
EXEC(fexecve, (int fd, char *const argv[], char *const envp[]), (fd, argv, next_envp),
     mc_is_passable(argv, sizeof(*argv)) ? argv[0] : NULL)
EXEC(execveat, (int fd, const char *path, char *const argv[], char *const envp[], int flags),
     (fd, path, argv, next_envp, flags), path)
EXEC_IN_ENVIRON(execv, execve)
EXEC_IN_ENVIRON(execvp, execvpe)
EXEC_LIST(execl, execve, environ)
EXEC_LIST(execlp, execvpe, environ)
EXEC_LIST(execle, execve, va_arg(list, char **))
SPAWN(posix_spawn)
SPAWN(posix_spawnp)
SHELL(int, system, (const char *command), (command))
SHELL(FILE *, popen, (const char *command, const char *mode), (command, mode))
/* clang-format on */

/* SPDX-License-Identifier: MIT */
/*
 * Keeps the user's LD_PRELOAD for the program, and out of memcaller and its daemons.
 *
 * memcaller starts itself again with LD_PRELOAD under another name. It does so before any library's
 * constructor, which would otherwise act twice. The preload has replaced libc's functions by then
 * but can't serve them yet, so not even strcmp() is called.
 */
#include "record/target/program.h"

#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/shm-layout.h"

#define LONGEST_VARIABLE 131072
#define PRELOAD "LD_PRELOAD"
#define PREFIX "MEMCALLER_"

/* What follows the start of the text, or NULL if it starts otherwise. */
static const char *after(const char *text, const char *start)
{
	while (*start && *text == *start)
		text++, start++;
	return *start ? NULL : text;
}

/* The loader takes the last of a name, where getenv() takes the first. */
static const char *find_last(char **envp, const char *start)
{
	const char *found = NULL;

	for (; *envp; envp++)
		found = after(*envp, start) ? *envp : found;
	return found;
}

static bool is_among(const char *word, const char *const *words)
{
	while (*words && !mc_same_text(word, *words))
		words++;
	return *words;
}

static void exec_with_prefix(char **argv, char **envp, const char *preload)
{
	static char renamed[LONGEST_VARIABLE];
	size_t count = 0;
	char **copy;

	mc_copy_text(renamed, PREFIX, sizeof(PREFIX));
	mc_copy_text(renamed + sizeof(PREFIX) - 1, preload, sizeof(renamed) - sizeof(PREFIX));
	while (envp[count])
		count++;
	copy = g_newa(char *, count + 1);
	for (size_t i = 0; i < count; i++)
		copy[i] = after(envp[i], PRELOAD "=") ? renamed : envp[i];
	copy[count] = NULL;
	/* Not /proc/self/exe, which would make "exe" our name. */
	syscall(SYS_execve, getauxval(AT_EXECFN), argv, copy);
}

static void set_aside(int argc, char **argv, char **envp)
{
	static const char *const recorders[] = { "run", "record", "exec", "top", "doctor", NULL };
	const char *preload = find_last(envp, PRELOAD "=");
	bool being_recorded = find_last(envp, MC_SHM_VARIABLE "=");

	if (preload && argc > 1 && is_among(argv[1], recorders) && !being_recorded &&
	    !find_last(envp, PREFIX PRELOAD "="))
		exec_with_prefix(argv, envp, preload);
}

__attribute__((section(".preinit_array"), used)) static __typeof__(set_aside) *const preinit =
	set_aside;

char **mc_users_preload_restore(char **envp)
{
	const char *users = g_environ_getenv(envp, PREFIX PRELOAD);

	if (users)
		envp = g_environ_setenv(envp, PRELOAD, users, TRUE);
	return g_environ_unsetenv(envp, PREFIX PRELOAD);
}

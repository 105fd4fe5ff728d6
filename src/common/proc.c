/* SPDX-License-Identifier: MIT */
#include "common/proc.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/time-offset.h"

/* The rest of the line that has the key, or NULL. */
static char *read_value(const char *path, const char *key)
{
	g_autofree char *text = NULL;
	const char *value;

	if (!g_file_get_contents(path, &text, NULL, NULL) || !strstr(text, key))
		return NULL;
	value = strstr(text, key) + strlen(key);
	return g_strndup(value, strcspn(value, "\n"));
}

uint64_t mc_proc_number(const char *path, const char *key, uint64_t fallback)
{
	g_autofree char *value = read_value(path, key);

	return value ? g_ascii_strtoull(value, NULL, 10) : fallback;
}

int64_t mc_own_time_offset_ns(void)
{
	g_autofree char *line = read_value(MC_TIME_OFFSETS, "");

	return line ? mc_time_offset_ns(line) : 0;
}

uint64_t mc_pid_namespace_of(pid_t pid)
{
	g_autofree char *path = pid ? g_strdup_printf("/proc/%d/ns/pid", pid) : NULL;
	struct stat status;

	return stat(path ?: "/proc/self/ns/pid", &status) ? 0 : status.st_ino;
}

pid_t mc_innermost_pid(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
	g_autofree char *pids = read_value(path, "\nNSpid:");
	const char *last = pids ? strrchr(pids, '\t') : NULL;

	return last ? strtol(last, NULL, 10) : 0;
}

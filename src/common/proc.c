/* SPDX-License-Identifier: MIT */
#include "common/proc.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* The fields of /proc/PID/stat, counted from the one after the name. */
enum {
	STATE,
	PARENT,
	MINOR_FAULTS = 7,
	MAJOR_FAULTS = 9,
	THREADS = 17
};

static char *read_text(const char *path)
{
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

char *mc_proc_text(pid_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);

	return read_text(path);
}

struct mc_proc_stat mc_proc_stat(pid_t pid)
{
	g_autofree char *text = mc_proc_text(pid, "stat");
	const char *name_end = g_strrstr(text, ") ");
	g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", THREADS + 1);

	if (g_strv_length(fields) <= THREADS)
		return (struct mc_proc_stat){ .state = 'X' };
	return (struct mc_proc_stat){
		.state = *fields[STATE],
		.parent = strtol(fields[PARENT], NULL, 10),
		.threads = strtol(fields[THREADS], NULL, 10),
		.minor_faults = strtoull(fields[MINOR_FAULTS], NULL, 10),
		.major_faults = strtoull(fields[MAJOR_FAULTS], NULL, 10),
	};
}

GArray *mc_proc_list(const char *folder)
{
	GArray *numbers = g_array_new(false, false, sizeof(int));
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		if (g_ascii_isdigit(*name))
			g_array_append_vals(numbers, &(int){ strtol(name, NULL, 10) }, 1);
	}
	return numbers;
}

uint64_t mc_proc_number(const char *path, const char *key, uint64_t fallback)
{
	g_autofree char *text = read_text(path);
	const char *found = *text ? strstr(text, key) : NULL;

	return found ? strtoull(found + strlen(key), NULL, 10) : fallback;
}

uint64_t mc_pid_namespace_of(pid_t pid)
{
	g_autofree char *path = pid ? g_strdup_printf("/proc/%d/ns/pid", pid) : NULL;
	struct stat status;

	return stat(path ?: "/proc/self/ns/pid", &status) ? 0 : status.st_ino;
}

pid_t mc_innermost_pid(pid_t pid)
{
	g_autofree char *status = mc_proc_text(pid, "status");
	const char *line = strstr(status, "\nNSpid:");
	const char *last = line ? memrchr(line, '\t', 1 + strcspn(line + 1, "\n")) : NULL;

	return last ? strtol(last, NULL, 10) : 0;
}

rlim_t mc_limit(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

void mc_set_limit(int resource, rlim_t wanted)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) == 0)
		setrlimit(resource,
			  &(struct rlimit){ MIN(wanted, limit.rlim_max), limit.rlim_max });
}

uint64_t mc_monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

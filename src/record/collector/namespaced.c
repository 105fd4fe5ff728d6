/* SPDX-License-Identifier: MIT */
/*
 * Sees processes end whose pids mean nothing to us: those of another pid namespace, and those that
 * have no /proc to tell theirs. They are looked for in our own /proc.
 */
#include "record/collector/collector.h"

#include <unistd.h>

#include "common/proc.h"

/* Searching takes at most this share of a CPU. */
#define SEARCH_SHARE 20

static bool is_listed(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d", pid);

	return pid && access(path, F_OK) == 0;
}

static bool may_be_one_namespace(uint64_t a, uint64_t b)
{
	return a == b || !a || !b;
}

/* Takes out the images that the process may be. Returns false if that can't be told. */
static bool match(GPtrArray *sought, pid_t pid)
{
	uint64_t namespace = mc_pid_namespace_of(pid);
	pid_t own_pid = 0;

	for (guint i = sought->len; i--;) {
		struct mc_image *image = sought->pdata[i];

		if (!may_be_one_namespace(namespace, image->identity.pid_namespace))
			continue;
		own_pid = own_pid ?: mc_innermost_pid(pid);
		if (!own_pid)
			return !is_listed(pid);
		if (own_pid == image->identity.pid) {
			image->listed_pid = pid;
			g_ptr_array_remove_index_fast(sought, i);
		}
	}
	return true;
}

/* Returns whether every process could be looked at. With hidepid, the first is hidden too. */
static bool search(GPtrArray *sought)
{
	g_autoptr(GArray) pids = mc_proc_list("/proc");

	if (!pids->len || !is_listed(1))
		return false;
	for (guint i = 0; i < pids->len && sought->len; i++)
		if (!match(sought, g_array_index(pids, int, i)))
			return false;
	return true;
}

void mc_namespaced_find_ended(GHashTable *images, int64_t *next_search_us)
{
	g_autoptr(GPtrArray) sought = g_ptr_array_new();
	int64_t began_us = g_get_monotonic_time();
	struct mc_image *image;

	if (began_us < *next_search_us)
		return;
	mc_for_each_value(image, images)
		if (image->process && !image->same_pid_namespace && !image->ending &&
		    !is_listed(image->listed_pid))
			g_ptr_array_add(sought, image);
	if (sought->len && search(sought))
		mc_for_each(struct mc_image, gone, sought)
			gone->ending = true;
	*next_search_us = began_us + SEARCH_SHARE * (g_get_monotonic_time() - began_us);
}

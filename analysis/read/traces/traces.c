// SPDX-License-Identifier: MIT
#include "read/traces/traces.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "symbols/symbols.h"
#include "common/notices.h"

/* lttng-relayd's deepest, a host's rotated per-user buffers, lie 9 down. */
#define MAX_DEPTH 16

struct search {
	struct mc_traces *found;
	GHashTable *by_uuid;
	GHashTable *visited; /* by device and inode: whether the folder holds a trace */
	GError *damage;	     /* the first that no recorder has explained */
};

static void free_trace(void *data)
{
	struct mc_trace *trace = data;

	for (unsigned int i = 0; i < trace->folders->len; i++)
		mc_folder_free(trace->folders->pdata[i]);
	g_ptr_array_unref(trace->folders);
	g_free(trace);
}

static void add_folder(struct search *search, struct mc_folder *folder)
{
	struct mc_trace *trace = g_hash_table_lookup(search->by_uuid, folder->uuid);

	if (!trace) {
		trace = g_new0(struct mc_trace, 1);
		trace->folders = g_ptr_array_new();
		trace->begin_ns = INT64_MAX;
		g_ptr_array_add(search->found->traces, trace);
		if (*folder->uuid)
			g_hash_table_insert(search->by_uuid, folder->uuid, trace);
	}
	g_ptr_array_add(trace->folders, folder);
	trace->begin_ns = MIN(trace->begin_ns, folder->begin_ns);
	search->found->packets += folder->packets;
}

static void leave_out(struct search *search, const GError *failure, bool faulted)
{
	g_ptr_array_add(search->found->losses, g_strconcat(failure->message, ".", NULL));
	if (!faulted && !search->damage)
		search->damage = g_error_copy(failure);
}

static bool is_in_progress(const struct mc_warnings *notices)
{
	return notices->count && !strcmp(notices->items[0].id, MC_IN_PROGRESS);
}

static void take_folder(struct search *search, const char *path, const struct mc_warnings *notices)
{
	GPtrArray *losses = search->found->losses;
	unsigned int known_losses = losses->len;
	g_autoptr(GError) failure = NULL;
	struct mc_folder *folder = mc_folder_check(path, notices->count, losses, &failure);

	if (folder && folder->streams->len)
		add_folder(search, folder);
	else if (folder)
		mc_folder_free(folder);
	else
		leave_out(search, failure, notices->count);
	/* A file that is half written isn't damaged. */
	if (is_in_progress(notices))
		g_ptr_array_set_size(losses, (int)known_losses);
}

static int order_paths(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list_subfolders(const char *path, GError **error)
{
	g_autoptr(GDir) listing = g_dir_open(path, 0, error);
	GPtrArray *paths = listing ? g_ptr_array_new_with_free_func(g_free) : NULL;

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *child = g_build_filename(path, name, NULL);

		if (*name != '.' && strcmp(name, MC_BUNDLE_FOLDER) != 0 &&
		    strcmp(name, "lost+found") != 0 && g_file_test(child, G_FILE_TEST_IS_DIR))
			g_ptr_array_add(paths, g_steal_pointer(&child));
	}
	if (paths)
		g_ptr_array_sort(paths, order_paths);
	return paths;
}

static bool visit(struct search *search, const char *path, int depth, bool *holds_trace,
		  GError **error);

static bool look_inside(struct search *search, const char *path, int depth, bool *holds_trace,
			GError **error)
{
	g_autofree char *metadata = g_build_filename(path, "metadata", NULL);
	g_auto(mc_warnings_t) notices = mc_notices_for(path);
	g_autoptr(GPtrArray) subfolders = NULL;

	mc_warnings_merge(&search->found->notices, &notices);
	*holds_trace = notices.count;
	search->found->in_progress |= is_in_progress(&notices);
	if (g_file_test(metadata, G_FILE_TEST_IS_REGULAR)) {
		*holds_trace = true;
		take_folder(search, path, &notices);
		return true;
	}
	if (depth == MAX_DEPTH)
		return true;
	subfolders = list_subfolders(path, error);
	for (unsigned int i = 0; subfolders && i < subfolders->len; i++) {
		g_autoptr(GError) failure = NULL;

		if (!visit(search, subfolders->pdata[i], depth + 1, holds_trace, &failure)) {
			leave_out(search, failure, false);
			*holds_trace = true;
		}
	}
	return subfolders;
}

/* Sets "holds_trace" if it does, and otherwise leaves that alone. */
static bool visit(struct search *search, const char *path, int depth, bool *holds_trace,
		  GError **error)
{
	struct stat status;
	bool *known;
	char *key;

	if (stat(path, &status))
		return mc_fail(error, "cannot read %s: %s", path, g_strerror(errno));
	if (!S_ISDIR(status.st_mode))
		return mc_fail(error,
			       "%s is a file, and a trace is a folder: name the one that "
			       "'memcaller record -o' or LTTng made",
			       path);
	key = g_strdup_printf("%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	known = g_hash_table_lookup(search->visited, key);
	if (known) {
		g_free(key);
	} else {
		known = g_new0(bool, 1);
		g_hash_table_insert(search->visited, key, known);
		if (!look_inside(search, path, depth, known, error))
			return false;
	}
	*holds_trace |= *known;
	return true;
}

static int order_traces(const void *left, const void *right)
{
	const struct mc_trace *a = *(struct mc_trace *const *)left;
	const struct mc_trace *b = *(struct mc_trace *const *)right;

	return (a->begin_ns > b->begin_ns) - (a->begin_ns < b->begin_ns);
}

static bool search_paths(struct search *search, const char *const *paths, GError **error)
{
	for (; *paths; paths++) {
		bool holds_trace = false;

		if (!visit(search, *paths, 0, &holds_trace, error))
			return false;
		if (!holds_trace)
			return mc_fail(
				error,
				"%s holds no trace: there is no 'metadata' file in it or below. Name "
				"the folder that 'memcaller record -o' or LTTng made",
				*paths);
	}
	return !search->damage || search->found->traces->len ||
	       mc_fail(error, "%s", search->damage->message);
}

struct mc_traces *mc_traces_find(const char *const *paths, GError **error)
{
	struct mc_traces *found = g_new0(struct mc_traces, 1);
	g_autoptr(GHashTable) by_uuid = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) visited =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct search search = { found, by_uuid, visited, NULL };
	bool readable;

	found->traces = g_ptr_array_new_with_free_func(free_trace);
	found->losses = g_ptr_array_new_with_free_func(g_free);
	readable = search_paths(&search, paths, error);
	g_clear_error(&search.damage);
	if (!readable) {
		mc_traces_free(found);
		return NULL;
	}
	g_ptr_array_sort(found->traces, order_traces);
	return found;
}

void mc_traces_free(struct mc_traces *traces)
{
	g_ptr_array_unref(traces->traces);
	g_ptr_array_unref(traces->losses);
	mc_warnings_clear(&traces->notices);
	g_free(traces);
}

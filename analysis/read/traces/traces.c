// SPDX-License-Identifier: MIT
#include "read/traces/traces.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/warnings.h"
#include "symbols/symbols.h"

/* lttng-relayd's deepest, a host's rotated per-user buffers, lie 9 down. */
#define MAX_DEPTH 16

struct search {
	struct mc_traces *found;
	GHashTable *by_uuid;
	GHashTable *visited; /* by device and inode: whether the folder holds a trace */
	GError *damage;	     /* the first that no recorder has explained */
};

static void add_folder(struct search *search, struct mc_folder *folder)
{
	GPtrArray *trace = g_hash_table_lookup(search->by_uuid, folder->uuid);

	if (!trace) {
		trace = g_ptr_array_new_with_free_func((GDestroyNotify)mc_folder_free);
		g_ptr_array_add(search->found->traces, trace);
		if (*folder->uuid)
			g_hash_table_insert(search->by_uuid, folder->uuid, trace);
	}
	g_ptr_array_add(trace, folder);
	search->found->packets += folder->packets;
}

static void leave_out(struct search *search, const GError *failure, bool has_notices)
{
	mc_warn(&search->found->warnings, "damaged-trace", true, "%s.", failure->message);
	if (!has_notices && !search->damage)
		search->damage = g_error_copy(failure);
}

/* Returns whether the folder is a trace, or a recording's that left notices. */
static bool take_folder(struct search *search, const char *path, bool *is_trace)
{
	g_autofree char *metadata = g_build_filename(path, "metadata", NULL);
	g_auto(mc_warnings_t) notices = mc_notices_for(path), cuts = { 0 };
	bool in_progress = notices.count && !strcmp(notices.items[0].id, MC_IN_PROGRESS);
	g_autoptr(GError) failure = NULL;
	struct mc_folder *folder;

	mc_warnings_merge(&search->found->warnings, &notices);
	search->found->in_progress |= in_progress;
	*is_trace = g_file_test(metadata, G_FILE_TEST_IS_REGULAR);
	if (!*is_trace)
		return notices.count;
	folder = mc_folder_check(path, notices.count, &cuts, &failure);
	if (folder && g_hash_table_size(folder->streams))
		add_folder(search, folder);
	else if (folder)
		mc_folder_free(folder);
	/* A file that is half written isn't damaged. */
	if (!in_progress)
		mc_warnings_merge(&search->found->warnings, &cuts);
	if (!in_progress && failure)
		leave_out(search, failure, notices.count);
	return true;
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

/* Returns whether there is a trace in or below the folder. Sets the error if it can't be read. */
static bool visit(struct search *search, const char *path, int depth, GError **error)
{
	g_autoptr(GPtrArray) subfolders = NULL;
	bool *holds_trace, is_trace;
	struct stat status;
	g_autofree char *key = NULL;

	if (stat(path, &status))
		return mc_fail(error, "cannot read %s: %s", path, g_strerror(errno));
	if (!S_ISDIR(status.st_mode))
		return mc_fail(error,
			       "%s is a file, and a trace is a folder: name the one that "
			       "'memcaller record -o' or LTTng made",
			       path);
	key = g_strdup_printf("%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	holds_trace = g_hash_table_lookup(search->visited, key);
	if (holds_trace)
		return *holds_trace;
	holds_trace = g_new(bool, 1);
	g_hash_table_insert(search->visited, g_steal_pointer(&key), holds_trace);
	*holds_trace = take_folder(search, path, &is_trace);
	if (!is_trace && depth < MAX_DEPTH)
		subfolders = list_subfolders(path, error);
	for (unsigned int i = 0; subfolders && i < subfolders->len; i++) {
		g_autoptr(GError) failure = NULL;

		*holds_trace |= visit(search, subfolders->pdata[i], depth + 1, &failure) || failure;
		if (failure)
			leave_out(search, failure, false);
	}
	return *holds_trace;
}

static int64_t begin_of(const GPtrArray *trace)
{
	int64_t begin_ns = INT64_MAX;

	mc_for_each(const struct mc_folder, folder, trace)
		begin_ns = MIN(begin_ns, folder->begin_ns);
	return begin_ns;
}

static int order_traces(const void *a, const void *b)
{
	return MC_COMPARE(begin_of(*(void *const *)a), begin_of(*(void *const *)b));
}

bool mc_traces_find(struct mc_traces *found, const char *const *paths, GError **error)
{
	g_autoptr(GHashTable) by_uuid = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) visited =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct search search = { found, by_uuid, visited, NULL };
	GError *failure = NULL;

	*found = (struct mc_traces){ .traces = g_ptr_array_new_with_free_func(
					     (GDestroyNotify)g_ptr_array_unref) };
	for (; *paths && !failure; paths++) {
		if (!visit(&search, *paths, 0, &failure) && !failure)
			mc_fail(&failure,
				"%s holds no trace: there is no 'metadata' file in it or below. Name "
				"the folder that 'memcaller record -o' or LTTng made",
				*paths);
	}
	if (!failure && !found->traces->len)
		failure = g_steal_pointer(&search.damage);
	g_clear_error(&search.damage);
	g_ptr_array_sort(found->traces, order_traces);
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

void mc_traces_clear(struct mc_traces *traces)
{
	g_clear_pointer(&traces->traces, g_ptr_array_unref);
	mc_warnings_clear(&traces->warnings);
}

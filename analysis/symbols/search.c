// SPDX-License-Identifier: MIT
#include "symbols/private.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define LINK_LIMIT 40
#define NS_PER_SECOND 1000000000

/* The search for one module. It is over once `found` has a debug file. */
struct attempt {
	struct mc_search *search;
	const struct mc_module *wanted;
	struct mc_found_files *found;
	const uint32_t *crc; /* set while following a debug link */
	GHashTable *tried;
};

void mc_search_init(struct mc_search *search, const struct mc_options *options)
{
	g_auto(GStrv) folders = g_strsplit(options->debug_path ?: "", ":", 0);

	search->folders = g_ptr_array_new_with_free_func(g_free);
	for (char **folder = folders; *folder; folder++)
		if (**folder)
			g_ptr_array_add(search->folders, g_strdup(*folder));
	search->user_folders = search->folders->len;
	if (options->sysroot && *options->sysroot) {
		search->sysroot = g_strdup(options->sysroot);
		g_ptr_array_add(search->folders,
				g_build_filename(search->sysroot, SYSTEM_DEBUG_FOLDER, NULL));
	}
	g_ptr_array_add(search->folders, g_strdup(SYSTEM_DEBUG_FOLDER));
}

void mc_search_clear(struct mc_search *search)
{
	g_clear_pointer(&search->by_build_id, g_hash_table_unref);
	g_ptr_array_unref(search->folders);
	g_free(search->sysroot);
}

void mc_found_files_clear(struct mc_found_files *found)
{
	g_clear_pointer(&found->files, g_ptr_array_unref);
	g_clear_pointer(&found->packages, g_ptr_array_unref);
	g_clear_pointer(&found->other_build, g_free);
}

/* Archives and flash file systems keep whole seconds only. */
static bool same_time(uint64_t one, uint64_t other)
{
	if (one % NS_PER_SECOND && other % NS_PER_SECOND)
		return one == other;
	return one / NS_PER_SECOND == other / NS_PER_SECOND;
}

/* Why the file isn't the recorded build's, or NULL if it is. */
static const char *mismatch(const struct attempt *attempt, const struct mc_elf_file *file)
{
	const struct mc_module *wanted = attempt->wanted;

	if (wanted->build_id && file->build_id)
		return g_str_equal(wanted->build_id, file->build_id) ? NULL
								     : "its build id differs";
	if (attempt->crc) {
		size_t size = 0;
		const char *bytes = elf_rawfile(file->elf, &size);

		return libdeflate_crc32(0, bytes, size) == *attempt->crc
			       ? NULL
			       : "its checksum isn't the debug link's";
	}
	if (wanted->build_id)
		return "it has no build id";
	if (file->size != wanted->file_size)
		return "its size differs";
	return same_time(file->mtime_ns, wanted->file_mtime_ns) ? NULL : "its time differs";
}

/* Takes `path`, which may be NULL. */
static void try_file(struct attempt *attempt, char *path)
{
	struct mc_found_files *found = attempt->found;
	struct mc_elf_file *file;
	const char *refusal;

	if (!path || !g_hash_table_add(attempt->tried, path) || found->debug)
		return;
	file = mc_elf_file_open(path);
	refusal = file ? mismatch(attempt, file) : g_strerror(errno);
	mc_log("%s: tried %s: %s", attempt->wanted->path, path, refusal ?: "it matches");
	if (!file) {
		if (errno != ENOENT && errno != ENOTDIR && !found->error)
			found->error = errno;
	} else if (!refusal) {
		g_ptr_array_add(found->files, file);
		/* A file that dwz made may hold nothing but strings. */
		if (mc_elf_file_debug_section(file, ".debug_info") ||
		    mc_elf_file_debug_section(file, ".debug_str"))
			found->debug = file;
	} else {
		if (!found->other_build)
			found->other_build = g_strdup(path);
		mc_elf_file_free(file);
	}
}

/* Follows links as the target would: an absolute one starts again at `root`. */
static char *resolve_in_root(const char *root, const char *path)
{
	g_autoptr(GString) rest = g_string_new(path);
	GString *done = g_string_new(root);
	int links = 0;

	while (rest->len) {
		size_t size = strcspn(rest->str + 1, "/") + 1, parent = done->len;
		g_autofree char *target = NULL;

		g_string_append_len(done, rest->str, size);
		g_string_erase(rest, 0, size);
		target = g_file_read_link(done->str, NULL);
		if (!target || ++links > LINK_LIMIT)
			continue;
		g_string_truncate(done, target[0] == '/' ? strlen(root) : parent);
		g_string_prepend(rest, target);
		if (target[0] != '/')
			g_string_prepend_c(rest, '/');
	}
	return g_string_free(done, false);
}

/* Tries each tail of the path: under emulation it starts with a sysroot, which may have moved. */
static void try_below(struct attempt *attempt, const char *root, const char *path)
{
	g_autofree char *absolute = g_build_filename("/", path, NULL);

	for (const char *tail = absolute; tail && !attempt->found->debug;
	     tail = strchr(tail + 1, '/')) {
		try_file(attempt, resolve_in_root(root, tail));
		try_file(attempt, g_strconcat(root, tail, NULL));
	}
}

static void try_everywhere(struct attempt *attempt, const char *path)
{
	const struct mc_search *search = attempt->search;

	if (search->sysroot)
		try_below(attempt, search->sysroot, path);
	try_file(attempt, g_strdup(path));
	for (size_t i = 0; i < search->folders->len; i++)
		try_below(attempt, search->folders->pdata[i], path);
}

static void try_build_id_folders(struct attempt *attempt)
{
	const char *id = attempt->wanted->build_id;

	mc_for_each(const char, folder, attempt->search->folders) {
		try_file(attempt,
			 g_strdup_printf("%s/.build-id/%.2s/%s.debug", folder, id, id + 2));
		try_file(attempt, g_strdup_printf("%s/.build-id/%.2s/%s", folder, id, id + 2));
	}
}

/* A link is relative to the real place of the file that holds it. */
static char *beside(const struct mc_elf_file *file, const char *subfolder, const char *name)
{
	g_autofree char *real = realpath(file->path, NULL);
	g_autofree char *folder = g_path_get_dirname(real ?: file->path);

	return g_build_filename(folder, subfolder, name, NULL);
}

static void try_debug_link(struct attempt *attempt, const struct mc_elf_file *binary)
{
	uint32_t crc;
	const char *name = dwelf_elf_gnu_debuglink(binary->elf, &crc);
	g_autofree char *folder = g_path_get_dirname(attempt->wanted->path);
	g_autofree char *recorded = g_build_filename(folder, name, NULL);

	if (!name)
		return;
	attempt->crc = &crc;
	g_hash_table_remove_all(attempt->tried);
	g_hash_table_add(attempt->tried, g_strdup(binary->path));
	try_file(attempt, beside(binary, "", name));
	try_file(attempt, beside(binary, ".debug", name));
	try_everywhere(attempt, recorded);
	attempt->crc = NULL;
}

static void index_file(struct mc_search *search, const char *path)
{
	struct mc_elf_file *file = mc_elf_file_open(path);

	if (file && file->build_id) {
		GPtrArray *paths = g_hash_table_lookup(search->by_build_id, file->build_id);

		if (!paths) {
			paths = g_ptr_array_new_with_free_func(g_free);
			g_hash_table_insert(search->by_build_id, g_strdup(file->build_id), paths);
		}
		g_ptr_array_add(paths, g_strdup(path));
	}
	mc_elf_file_free(file);
}

static void index_user_folders(struct mc_search *search)
{
	search->by_build_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						    (GDestroyNotify)g_ptr_array_unref);
	for (size_t i = 0; i < search->user_folders; i++) {
		const char *folder = search->folders->pdata[i], *name;
		g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

		if (!listing)
			index_file(search, folder);
		while (listing && (name = g_dir_read_name(listing))) {
			g_autofree char *path = g_build_filename(folder, name, NULL);

			index_file(search, path);
		}
	}
}

/*
 * Downloads a file from the servers in DEBUGINFOD_URLS, and returns its path in the cache. NULL if
 * they don't have it, or none is set. Any other failure sets `error`, and then no more is asked.
 * libdebuginfod brings curl and a TLS library, which take longer to load than most reports do.
 */
static char *download(const char *finder, const char *build_id, int *error)
{
	const char *servers = g_getenv("DEBUGINFOD_URLS");
	int (*find)(void *client, const char *build_id, int size, char **path);
	void *(*begin)(void);
	void (*end)(void *client);
	void *library, *client;
	char *path = NULL;
	int descriptor;

	if (!servers || !*servers || *error)
		return NULL;
	library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	if (!library)
		return NULL;
	/* By default it waits for a silent server three times over. */
	g_setenv("DEBUGINFOD_RETRY_LIMIT", "0", FALSE);
	begin = dlsym(library, "debuginfod_begin");
	end = dlsym(library, "debuginfod_end");
	find = dlsym(library, finder);
	client = begin && end && find ? begin() : NULL;
	if (!client)
		return NULL;
	/* A size of 0 means that the id is text. */
	descriptor = find(client, build_id, 0, &path);
	end(client);
	/* EFBIG: over the user's DEBUGINFOD_MAXSIZE. */
	if (descriptor < 0 && descriptor != -ENOENT && descriptor != -EFBIG)
		*error = -descriptor;
	if (descriptor < 0)
		return NULL;
	close(descriptor);
	return path;
}

/* The costly ways, for a file whose name is no help. */
static void try_any_name(struct attempt *attempt)
{
	const char *id = attempt->wanted->build_id;
	int *failure = &attempt->search->server_error;
	const GPtrArray *paths;

	if (!id || attempt->found->debug)
		return;
	if (!attempt->search->by_build_id)
		index_user_folders(attempt->search);
	paths = g_hash_table_lookup(attempt->search->by_build_id, id);
	for (size_t i = 0; paths && i < paths->len; i++)
		try_file(attempt, g_strdup(paths->pdata[i]));
	if (!attempt->found->debug)
		try_file(attempt, download("debuginfod_find_debuginfo", id, failure));
	if (!attempt->found->files->len)
		try_file(attempt, download("debuginfod_find_executable", id, failure));
}

/* Takes `stem`. */
static void try_package(struct attempt *attempt, char *stem)
{
	char *path = g_strconcat(stem, ".dwp", NULL);
	struct mc_elf_file *file =
		g_hash_table_add(attempt->tried, path) ? mc_elf_file_open(path) : NULL;

	if (file) {
		mc_elf_file_close_descriptor(file);
		g_ptr_array_add(attempt->found->packages, file);
	}
	g_free(stem);
}

static void try_packages(struct attempt *attempt)
{
	g_autofree char *name = g_path_get_basename(attempt->wanted->path);

	mc_for_each(const struct mc_elf_file, file, attempt->found->files) {
		try_package(attempt, g_strdup(file->path));
		try_package(attempt, beside(file, "", name));
	}
	for (size_t i = 0; i < attempt->search->user_folders; i++)
		try_package(attempt,
			    g_build_filename(attempt->search->folders->pdata[i], name, NULL));
}

void mc_search_module(struct mc_search *search, const struct mc_module *wanted,
		      struct mc_found_files *found)
{
	g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct mc_module known = *wanted;
	struct attempt attempt = {
		.search = search, .wanted = &known, .found = found, .tried = tried
	};

	found->files = g_ptr_array_new_with_free_func((GDestroyNotify)mc_elf_file_free);
	found->packages = g_ptr_array_new_with_free_func((GDestroyNotify)mc_elf_file_free);
	try_everywhere(&attempt, wanted->path);
	/* perf may have recorded no build id for a file that has one. */
	if (!known.build_id && found->files->len)
		known.build_id = ((struct mc_elf_file *)found->files->pdata[0])->build_id;
	if (known.build_id)
		try_build_id_folders(&attempt);
	for (size_t i = 0, binaries = found->files->len; i < binaries && !found->debug; i++)
		try_debug_link(&attempt, found->files->pdata[i]);
	try_any_name(&attempt);
	if (found->debug)
		try_packages(&attempt);
}

void mc_search_shared_debug(struct mc_search *search, const struct mc_elf_file *debug,
			    const char *link, const char *build_id, struct mc_found_files *found)
{
	g_autofree char *path = link[0] == '/' ? g_strdup(link) : beside(debug, "", link);
	struct mc_module wanted = { .path = path, .build_id = build_id };

	mc_search_module(search, &wanted, found);
}

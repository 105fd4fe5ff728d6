// SPDX-License-Identifier: MIT
#include "symbols/search.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <stdlib.h>

#include "symbols/debuginfod.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define LINK_LIMIT 40
#define NS_PER_SECOND 1000000000

struct mc_search {
	char *sysroot;
	/* The user's, then the target's and this machine's. */
	GPtrArray *folders;
	size_t user_folders;
	/* The files directly inside the user's folders: a GPtrArray of paths for each build id. */
	GHashTable *by_build_id;
	int server_error;
};

/* The search for one module. It is over once `found` has a debug file. */
struct quest {
	struct mc_search *search;
	const struct mc_wanted_file *wanted;
	struct mc_found_files *found;
	/* Set while following a debug link. */
	const uint32_t *crc;
	GHashTable *tried;
};

struct mc_search *mc_search_new(const struct mc_symbolizer_options *options)
{
	struct mc_search *search = g_new0(struct mc_search, 1);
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
	return search;
}

void mc_search_free(struct mc_search *search)
{
	g_clear_pointer(&search->by_build_id, g_hash_table_unref);
	g_ptr_array_unref(search->folders);
	g_free(search->sysroot);
	g_free(search);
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

static bool matches(const struct quest *quest, const struct mc_elf_file *file)
{
	const struct mc_wanted_file *wanted = quest->wanted;

	if (wanted->build_id && file->build_id)
		return g_str_equal(wanted->build_id, file->build_id);
	if (quest->crc)
		return mc_elf_file_crc(file) == *quest->crc;
	return !wanted->build_id && file->size == wanted->size &&
	       same_time(file->mtime_ns, wanted->mtime_ns);
}

/* Takes `path`, which may be NULL. */
static void try_file(struct quest *quest, char *path)
{
	struct mc_found_files *found = quest->found;
	struct mc_elf_file *file;

	if (!path || !g_hash_table_add(quest->tried, path) || found->debug)
		return;
	file = mc_elf_file_open(path);
	if (!file) {
		if (errno != ENOENT && errno != ENOTDIR && !found->error)
			found->error = errno;
	} else if (matches(quest, file)) {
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
static void try_below(struct quest *quest, const char *root, const char *path)
{
	g_autofree char *absolute = g_build_filename("/", path, NULL);

	for (const char *tail = absolute; tail && !quest->found->debug;
	     tail = strchr(tail + 1, '/')) {
		try_file(quest, resolve_in_root(root, tail));
		try_file(quest, g_strconcat(root, tail, NULL));
	}
}

static void try_everywhere(struct quest *quest, const char *path)
{
	const struct mc_search *search = quest->search;

	if (search->sysroot)
		try_below(quest, search->sysroot, path);
	try_file(quest, g_strdup(path));
	for (size_t i = 0; i < search->folders->len; i++)
		try_below(quest, search->folders->pdata[i], path);
}

static void try_build_id_folders(struct quest *quest)
{
	const GPtrArray *folders = quest->search->folders;
	const char *id = quest->wanted->build_id;

	for (size_t i = 0; i < folders->len; i++) {
		const char *folder = folders->pdata[i];

		try_file(quest, g_strdup_printf("%s/.build-id/%.2s/%s.debug", folder, id, id + 2));
		try_file(quest, g_strdup_printf("%s/.build-id/%.2s/%s", folder, id, id + 2));
	}
}

/* A link is relative to the real place of the file that holds it. */
static char *beside(const struct mc_elf_file *file, const char *subfolder, const char *name)
{
	g_autofree char *real = realpath(file->path, NULL);
	g_autofree char *folder = g_path_get_dirname(real ?: file->path);

	return g_build_filename(folder, subfolder, name, NULL);
}

static void try_debug_link(struct quest *quest, const struct mc_elf_file *binary)
{
	uint32_t crc;
	const char *name = dwelf_elf_gnu_debuglink(binary->elf, &crc);
	g_autofree char *folder = g_path_get_dirname(quest->wanted->path);
	g_autofree char *recorded = g_build_filename(folder, name, NULL);

	if (!name)
		return;
	quest->crc = &crc;
	g_hash_table_remove_all(quest->tried);
	g_hash_table_add(quest->tried, g_strdup(binary->path));
	try_file(quest, beside(binary, "", name));
	try_file(quest, beside(binary, ".debug", name));
	try_everywhere(quest, recorded);
	quest->crc = NULL;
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

/* The costly ways, for a file whose name is no help. */
static void try_any_name(struct quest *quest)
{
	const char *id = quest->wanted->build_id;
	const GPtrArray *paths;

	if (!id || quest->found->debug)
		return;
	if (!quest->search->by_build_id)
		index_user_folders(quest->search);
	paths = g_hash_table_lookup(quest->search->by_build_id, id);
	for (size_t i = 0; paths && i < paths->len; i++)
		try_file(quest, g_strdup(paths->pdata[i]));
	if (!quest->found->debug)
		try_file(quest, mc_debuginfod_fetch(MC_DEBUGINFOD_DEBUG_FILE, id,
						    &quest->search->server_error));
	if (!quest->found->files->len)
		try_file(quest, mc_debuginfod_fetch(MC_DEBUGINFOD_BINARY, id,
						    &quest->search->server_error));
}

/* Takes `stem`. */
static void try_package(struct quest *quest, char *stem)
{
	char *path = g_strconcat(stem, ".dwp", NULL);
	struct mc_elf_file *file =
		g_hash_table_add(quest->tried, path) ? mc_elf_file_open(path) : NULL;

	if (file) {
		mc_elf_file_close_descriptor(file);
		g_ptr_array_add(quest->found->packages, file);
	}
	g_free(stem);
}

static void try_packages(struct quest *quest)
{
	g_autofree char *name = g_path_get_basename(quest->wanted->path);
	const GPtrArray *files = quest->found->files;

	for (size_t i = 0; i < files->len; i++) {
		const struct mc_elf_file *file = files->pdata[i];

		try_package(quest, g_strdup(file->path));
		try_package(quest, beside(file, "", name));
	}
	for (size_t i = 0; i < quest->search->user_folders; i++)
		try_package(quest, g_build_filename(quest->search->folders->pdata[i], name, NULL));
}

void mc_search_module(struct mc_search *search, const struct mc_wanted_file *wanted,
		      struct mc_found_files *found)
{
	g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct mc_wanted_file known = *wanted;
	struct quest quest = { .search = search, .wanted = &known, .found = found, .tried = tried };

	found->files = g_ptr_array_new_with_free_func((GDestroyNotify)mc_elf_file_free);
	found->packages = g_ptr_array_new_with_free_func((GDestroyNotify)mc_elf_file_free);
	try_everywhere(&quest, wanted->path);
	/* perf may have recorded no build id for a file that has one. */
	if (!known.build_id && found->files->len)
		known.build_id = ((struct mc_elf_file *)found->files->pdata[0])->build_id;
	if (known.build_id)
		try_build_id_folders(&quest);
	for (size_t i = 0, binaries = found->files->len; i < binaries && !found->debug; i++)
		try_debug_link(&quest, found->files->pdata[i]);
	try_any_name(&quest);
	if (found->debug)
		try_packages(&quest);
}

int mc_search_server_error(const struct mc_search *search)
{
	return search->server_error;
}

void mc_search_shared_debug(struct mc_search *search, const struct mc_elf_file *debug,
			    const char *link, const char *build_id, struct mc_found_files *found)
{
	g_autofree char *path = link[0] == '/' ? g_strdup(link) : beside(debug, "", link);
	struct mc_wanted_file wanted = { .path = path, .build_id = (char *)build_id };

	mc_search_module(search, &wanted, found);
}

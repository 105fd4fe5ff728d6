// SPDX-License-Identifier: MIT
#include "read/perf-data/perf-data.h"

#include <sys/stat.h>
#include <sys/utsname.h>

#define KERNEL_PATH "[kernel.kallsyms]"

static struct mc_perf_mapping *mapping_of(const struct mc_region *region)
{
	return region ? (struct mc_perf_mapping *)region->value : NULL;
}

static bool is_file(const struct mc_perf_mapping *mapping)
{
	return mapping->mmap.path[0] == '/' && mapping->mmap.path[1] != '/';
}

/* Without a build id, only the same inode, unchanged since, shows that it is the same file. */
static void identify_by_inode(const struct mc_places *places, const struct mc_perf_mapping *mapping,
			      struct mc_module *module)
{
	struct stat status;

	if (stat(mapping->mmap.path, &status) != 0 || status.st_ino != mapping->mmap.inode ||
	    status.st_ctime > places->written_s)
		return;
	module->file_size = status.st_size;
	module->file_mtime_ns =
		status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
}

/* In hex, for the caller to free; or NULL. */
static char *build_id_of(const struct mc_perf_file *file, const struct mc_perf_mapping *mapping,
			 const char *path)
{
	struct mc_cursor own = mapping->mmap.build_id;

	return own.left ? mc_build_id_text(own.next, own.left)
			: g_strdup(g_hash_table_lookup(file->build_ids, path));
}

static void open_module(struct mc_places *places, const struct mc_mapped_task *task,
			struct mc_perf_mapping *mapping)
{
	const char *name = mc_file_name(mapping->mmap.path);
	g_autofree char *build_id = build_id_of(places->file, mapping, mapping->mmap.path);
	struct mc_module module = {
		.path = mapping->mmap.path,
		.build_id = build_id,
		.own = g_pattern_match_simple("libmemcaller*.so*", name),
		/* The kernel keeps the first 15 characters of a program's name. */
		.program = strncmp(name, task->task.command, MC_PERF_NAME_SIZE - 1) == 0,
	};

	if (!module.build_id)
		identify_by_inode(places, mapping, &module);
	mapping->module = mc_profile_module(places->profile, &module);
	mapping->has_bias = mc_binary_bias(
		mc_symbolizer_binary(places->symbolizer, mapping->module), mapping->mmap.start,
		mapping->mmap.size, mapping->mmap.offset, &mapping->bias);
}

/* NULL unless the region maps a file's code. */
static struct mc_perf_mapping *module_in(struct mc_places *places,
					 const struct mc_mapped_task *task,
					 const struct mc_region *region)
{
	struct mc_perf_mapping *mapping = mapping_of(region);

	if (!mapping || !is_file(mapping))
		return NULL;
	if (!mapping->module)
		open_module(places, task, mapping);
	return mapping;
}

/* Through a pipe perf writes no build ids, and then the host and the release have to do. */
static bool is_running_build(const struct mc_perf_file *file, const struct mc_perf_mapping *text)
{
	g_autofree char *recorded = build_id_of(file, text, KERNEL_PATH);
	g_autofree char *notes = NULL, *hex = NULL;
	struct utsname here;
	size_t size;

	if (!recorded || !*recorded)
		return !uname(&here) && !g_strcmp0(file->host, here.nodename) &&
		       !g_strcmp0(file->release, here.release);
	if (!g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL))
		return false;
	hex = mc_build_id_text((uint8_t *)notes, size);
	return strstr(hex, recorded);
}

/* The running kernel's names are right only if it is the same build, at the same address. */
static bool is_running_kernel(struct mc_places *places, const struct mc_perf_mapping *text)
{
	if (!is_running_build(places->file, text))
		return false;
	places->kallsyms = mc_kallsyms_load(MC_KALLSYMS, NULL);
	/* perf appends a symbol to the path, and gives its address as the offset. */
	return places->kallsyms &&
	       mc_kallsyms_address(places->kallsyms, text->mmap.path + strlen(KERNEL_PATH)) ==
		       text->mmap.offset;
}

static const struct mc_frame *kernel_frame(struct mc_places *places, uint64_t address)
{
	const struct mc_mapped_task *kernel = mc_mappings_task(&places->mappings, MC_KERNEL_PID);
	const struct mc_perf_mapping *text = mapping_of(mc_regions_find(kernel->code, address));
	const struct mc_kernel_function *function = NULL;

	if (text && g_str_has_prefix(text->mmap.path, KERNEL_PATH)) {
		if (!places->tried_kallsyms && !is_running_kernel(places, text))
			g_clear_pointer(&places->kallsyms, mc_kallsyms_free);
		places->tried_kallsyms = true;
		if (places->kallsyms)
			function = mc_kallsyms_find(places->kallsyms, address);
	}
	return mc_profile_kernel_frame(places->profile, function ? function->name : NULL,
				       function ? 0 : address);
}

static void add_frames(struct mc_places *places, const struct mc_mapped_task *task,
		       uint64_t address, bool in_kernel, GPtrArray *frames)
{
	struct mc_frame bare = { .offset = address };
	struct mc_perf_mapping *code;

	if (in_kernel)
		return g_ptr_array_add(frames, (void *)kernel_frame(places, address));
	code = module_in(places, task, mc_regions_find(task->code, address));
	if (code && code->has_bias) {
		struct mc_site site = { code->module, address - code->bias };
		const struct mc_frame *const *named;
		size_t count =
			mc_symbolizer_frames(places->symbolizer, places->profile, site, &named);

		for (size_t i = 0; i < count; i++)
			g_ptr_array_add(frames, (void *)named[i]);
		return;
	}
	if (code) {
		bare.module = code->module;
		bare.offset = address - code->mmap.start + code->mmap.offset;
		g_hash_table_add(places->missing, (char *)code->module->path);
	}
	g_ptr_array_add(frames, (void *)mc_profile_frame(places->profile, &bare));
}

/* The chain starts with the sampled instruction, which the sample itself gives more precisely. */
static void add_callers(struct mc_places *places, const struct mc_mapped_task *task,
			struct mc_cursor chain, GPtrArray *frames)
{
	bool in_kernel = false, first = true;

	while (chain.left && frames->len < MEMCALLER_MAX_DEPTH) {
		uint64_t entry = mc_cursor_word(&chain);

		if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
			in_kernel = entry != (uint64_t)PERF_CONTEXT_USER;
			continue;
		}
		/* Without frame pointers, the rest of a chain is not addresses of code. */
		if (!in_kernel && !mc_regions_find(task->code, entry))
			return;
		if (!first)
			add_frames(places, task, entry - 1, in_kernel, frames);
		first = false;
	}
}

struct mc_stack mc_places_stack(struct mc_places *places, struct mc_mapped_task *task,
				const struct mc_perf_sample *sample, bool in_kernel)
{
	g_autoptr(GPtrArray) frames = g_ptr_array_new();
	struct mc_stack stack = { 0 };

	add_frames(places, task, sample->ip, in_kernel, frames);
	if (frames->len)
		add_callers(places, task, sample->chain, frames);
	for (unsigned int i = frames->len; i--;)
		stack.node = mc_profile_child(places->profile, stack.node, frames->pdata[i]);
	return stack;
}

static const char *variable_in(struct mc_places *places, const struct mc_perf_mapping *code,
			       uint64_t address)
{
	if (!code || !code->has_bias)
		return NULL;
	return mc_binary_variable(mc_symbolizer_binary(places->symbolizer, code->module),
				  address - code->bias);
}

const char *mc_places_variable(struct mc_places *places, struct mc_mapped_task *task,
			       uint64_t address, const char **object)
{
	const struct mc_region *region =
		mc_regions_find(task->data, address) ?: mc_regions_find(task->code, address);
	const struct mc_perf_mapping *holder = mapping_of(region), *code;
	const char *variable;

	*object = holder ? holder->mmap.path : NULL;
	if (holder && !strcmp(holder->mmap.path, "//anon"))
		*object = "anon";
	/* A module's variables follow its code, and its zeroed ones are in anonymous memory. */
	code = module_in(places, task, mc_regions_below(task->code, address));
	variable = variable_in(places, code, address);
	/* Some linkers put constants first. */
	if (!variable && holder && is_file(holder)) {
		code = module_in(places, task, mc_regions_find(task->code, region->end));
		variable = variable_in(places, code, address);
	}
	if (variable)
		*object = code->mmap.path;
	return variable;
}

void mc_places_finish(struct mc_places *places)
{
	GList *paths = g_list_sort(g_hash_table_get_keys(places->missing), (GCompareFunc)strcmp);
	unsigned int others = g_hash_table_size(places->missing) - 1;
	g_autofree char *more = g_strdup_printf(" and %u more", others);

	if (paths)
		mc_profile_warn(
			places->profile, "missing-symbols", false,
			"No names for the accesses in %s%s: the recorded build is not here. "
			"Give its place with --sysroot or --debug-path.",
			(char *)paths->data, others ? more : "");
	g_list_free(paths);
	g_hash_table_unref(places->missing);
	g_clear_pointer(&places->kallsyms, mc_kallsyms_free);
}

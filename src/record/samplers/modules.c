/* SPDX-License-Identifier: MIT */
#include "record/samplers/modules.h"

#include <sys/stat.h>

#include "base/build-id.h"
#include "common/containers.h"
#include "unwind/module.h"

/*
 * The samplers' generations come after all of the runtime's. The two may see libraries come and go
 * differently, and this way each one's stacks are named by its own modules.
 */
#define FIRST_GENERATION 0x80000000U

/* Shared between all the processes that map it. Its addresses are the file's. */
struct mc_module_file {
	struct mc_sampled_module module; /* what each mapping starts as */
	struct mc_unwind_tables tables;
	struct stat status;
	uint64_t offset;     /* of the code that was mapped */
	uint64_t load_start; /* with its data */
	uint64_t load_end;
	uint8_t build_id[64];
};

static void clear_file(void *data)
{
	struct mc_module_file *file = data;

	mc_unwind_tables_release(&file->tables);
	g_free((char *)file->module.event.path);
}

static void release_file(void *file)
{
	g_rc_box_release_full(file, clear_file);
}

GHashTable *mc_module_files_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, release_file);
}

static void clear_module(void *module)
{
	release_file(((struct mc_sampled_module *)module)->file);
}

static struct mc_sampled_module *module_at(GArray *modules, unsigned int index)
{
	return &g_array_index(modules, struct mc_sampled_module, index);
}

static struct mc_sampled_module *add_module(GArray *modules, const struct mc_sampled_module *module)
{
	g_rc_box_acquire(module->file);
	g_array_append_vals(modules, module, 1);
	return module_at(modules, modules->len - 1);
}

void mc_sampled_modules_init(struct mc_sampled_modules *modules,
			     const struct mc_sampled_modules *parent)
{
	*modules = (struct mc_sampled_modules){
		.mapped = g_array_new(FALSE, FALSE, sizeof(struct mc_sampled_module)),
		.unannounced = g_array_new(FALSE, FALSE, sizeof(struct mc_sampled_module)),
		.generation = parent ? parent->generation : FIRST_GENERATION,
		.has_program = parent,
	};
	g_array_set_clear_func(modules->mapped, clear_module);
	g_array_set_clear_func(modules->unannounced, clear_module);
	for (unsigned int i = 0; parent && i < parent->mapped->len; i++)
		add_module(modules->mapped, module_at(parent->mapped, i))->needed = false;
}

void mc_sampled_modules_clear(struct mc_sampled_modules *modules)
{
	g_array_unref(modules->unannounced);
	g_array_unref(modules->mapped);
}

static void read_build_id(struct mc_module_file *file, const ElfW(Phdr) * segment)
{
	struct mc_bytes notes =
		mc_bytes_part(file->tables.image, segment->p_offset, segment->p_filesz);
	struct mc_cursor id = mc_build_id_in(mc_cursor_over(notes), segment->p_align);

	if (id.left && id.left <= sizeof(file->build_id)) {
		memcpy(file->build_id, id.next, id.left);
		file->module.event.build_id_size = id.left;
	}
}

static void read_segments(struct mc_module_file *file)
{
	struct memcaller_module *event = &file->module.event;

	event->start = file->load_start = UINT64_MAX;
	for (unsigned int i = 0; i < file->tables.phnum; i++) {
		const ElfW(Phdr) *segment = &file->tables.phdrs[i];
		uint64_t start = segment->p_vaddr, end = start + segment->p_memsz;

		if (segment->p_type == PT_NOTE)
			read_build_id(file, segment);
		if (segment->p_type != PT_LOAD)
			continue;
		file->load_start = MIN(file->load_start, start);
		file->load_end = MAX(file->load_end, end);
		if (segment->p_flags & PF_X) {
			event->start = MIN(event->start, start);
			event->end = MAX(event->end, end);
		}
	}
}

/* An overlay filesystem may put a layer's number in the high bits of what stat() reports. */
static bool is_mapped_file(const char *path, const struct mc_perf_mmap *mmap, struct stat *status)
{
	return stat(path, status) == 0 && S_ISREG(status->st_mode) &&
	       (uint32_t)status->st_ino == (uint32_t)mmap->inode;
}

/* A path to the very file that was mapped: not one that replaced it, nor one in another root. */
static char *locate(const struct mc_perf_mmap *mmap, struct stat *status)
{
	g_autofree char *in_its_root = NULL;

	if (!strcmp(mmap->path, "[vdso]") || is_mapped_file(mmap->path, mmap, status))
		return g_strdup(mmap->path);
	in_its_root = g_strdup_printf("/proc/%d/root%s", mmap->pid, mmap->path);
	return is_mapped_file(in_its_root, mmap, status) ? g_steal_pointer(&in_its_root) : NULL;
}

static struct mc_module_file *open_file(const char *path, const struct mc_perf_mmap *mmap,
					const struct stat *status)
{
	struct mc_module_file *file = g_rc_box_new0(struct mc_module_file);
	g_autofree char *name = g_path_get_basename(mmap->path);

	if (!mc_unwind_tables_open(&file->tables, path, mmap->offset, mmap->offset)) {
		g_rc_box_release(file);
		return NULL;
	}
	file->status = *status;
	file->offset = mmap->offset;
	file->module = (struct mc_sampled_module){
		.file = file,
		.event.path = g_strdup(mmap->path),
		.event.bias = file->tables.bias,
		.event.build_id = file->build_id,
		.event.file_size = status->st_size,
		.event.file_mtime_ns =
			status->st_mtim.tv_sec * UINT64_C(1000000000) + status->st_mtim.tv_nsec,
		.event.flags = g_pattern_match_simple("libmemcaller*.so*", name)
				       ? MEMCALLER_MODULE_OWN
				       : 0,
		.loader = g_pattern_match_simple("ld-*.so*", name) ||
			  g_str_has_prefix(name, "ld.so.") || g_str_has_prefix(name, "ld64.so."),
		.tracer = g_str_has_prefix(name, "libmemcaller-tracepoints.") ||
			  g_str_has_prefix(name, "liblttng-ust"),
	};
	read_segments(file);
	return file;
}

/* A build may write a new program over the old one, and keep its inode. */
static bool is_unchanged(const struct stat *old, const struct stat *new)
{
	return old->st_dev == new->st_dev && old->st_ino == new->st_ino &&
	       old->st_size == new->st_size && old->st_ctim.tv_sec == new->st_ctim.tv_sec &&
	       old->st_ctim.tv_nsec == new->st_ctim.tv_nsec;
}

static struct mc_module_file *find_file(GHashTable *files, const struct mc_perf_mmap *mmap)
{
	struct mc_module_file *file = g_hash_table_lookup(files, mmap->path);
	struct stat status = { 0 };
	g_autofree char *path = locate(mmap, &status);

	if (path && file && file->offset == mmap->offset && is_unchanged(&file->status, &status))
		return file;
	file = path ? open_file(path, mmap, &status) : NULL;
	if (file)
		g_hash_table_replace(files, (char *)file->module.event.path, file);
	else if (mmap->inode)
		mc_log("stacks of process %d will end in %s, which %s", mmap->pid, mmap->path,
		       path ? "can't be read as an ELF file for this CPU"
			    : "was replaced or removed");
	return file;
}

/* Changing the protection of code, as patching libc does, is reported like a new mapping. */
static bool is_part_of(const struct mc_sampled_module *module, const struct mc_perf_mmap *mmap)
{
	const struct mc_module_file *file = module->file;

	if ((uint32_t)file->status.st_ino != (uint32_t)mmap->inode ||
	    strcmp(module->event.path, mmap->path) != 0)
		return false;
	for (unsigned int i = 0; i < file->tables.phnum; i++) {
		const ElfW(Phdr) *segment = &file->tables.phdrs[i];
		uintptr_t file_start = module->event.bias + segment->p_vaddr - segment->p_offset;

		if (segment->p_type == PT_LOAD &&
		    file_start == (uintptr_t)(mmap->start - mmap->offset))
			return true;
	}
	return false;
}

/* The kernel doesn't report unmapping: a module has gone when other code takes its place. */
static void evict(struct mc_sampled_modules *modules, uint64_t start, uint64_t end)
{
	for (unsigned int i = modules->mapped->len; i--;) {
		const struct memcaller_module *event = &module_at(modules->mapped, i)->event;

		if (event->start < end && event->end > start) {
			modules->generation++;
			g_array_remove_index_fast(modules->mapped, i);
		}
	}
	modules->last_found = NULL;
}

void mc_sampled_modules_map(struct mc_sampled_modules *modules, GHashTable *files,
			    const struct mc_perf_mmap *mmap, uint64_t time_ns)
{
	bool is_program = !modules->has_program && mmap->inode;
	struct mc_sampled_module module;
	struct mc_module_file *file;

	for (unsigned int i = 0; i < modules->mapped->len; i++)
		if (is_part_of(module_at(modules->mapped, i), mmap))
			return;
	modules->has_program |= is_program;
	evict(modules, mmap->start, mmap->start + mmap->size);
	file = find_file(files, mmap);
	if (!file)
		return;
	module = file->module;
	module.event.bias = (uintptr_t)(module.event.bias + mmap->start - mmap->offset);
	module.event.start = (uintptr_t)(module.event.start + module.event.bias);
	module.event.end = (uintptr_t)(module.event.end + module.event.bias);
	evict(modules, module.event.start, module.event.end);
	if (is_program)
		module.event.flags = MEMCALLER_MODULE_PROGRAM;
	module.event.generation = modules->generation;
	module.mapped_ns = time_ns;
	add_module(modules->mapped, &module);
}

static bool has_code_at(const struct mc_sampled_module *module, uint64_t address)
{
	return address >= module->event.start && address < module->event.end;
}

struct mc_sampled_module *mc_sampled_modules_find(struct mc_sampled_modules *modules,
						  uint64_t address)
{
	if (modules->last_found && has_code_at(modules->last_found, address))
		return modules->last_found;
	mc_for_each_item(struct mc_sampled_module, module, modules->mapped)
		if (has_code_at(module, address))
			return modules->last_found = module;
	return NULL;
}

struct mc_unwind_tables *mc_sampled_modules_tables(struct mc_sampled_modules *modules,
						   uint64_t address)
{
	struct mc_sampled_module *module = mc_sampled_modules_find(modules, address);

	if (!module)
		return NULL;
	module->file->tables.bias = module->event.bias;
	return &module->file->tables;
}

bool mc_sampled_modules_own(const struct mc_sampled_modules *modules, uint64_t address)
{
	mc_for_each_item(const struct mc_sampled_module, module, modules->mapped) {
		uintptr_t in_file = address - module->event.bias;

		if (module->event.flags & MEMCALLER_MODULE_OWN &&
		    in_file >= module->file->load_start && in_file < module->file->load_end)
			return true;
	}
	return false;
}

void mc_sampled_modules_need(struct mc_sampled_modules *modules, struct mc_sampled_module *module)
{
	if (!module->needed)
		add_module(modules->unannounced, module);
	module->needed = true;
}

void mc_sampled_modules_announce(struct mc_sampled_modules *modules, struct mc_image *image)
{
	for (unsigned int i = 0; i < modules->unannounced->len; i++)
		mc_image_add_module(image, &module_at(modules->unannounced, i)->event);
	g_array_set_size(modules->unannounced, 0);
}

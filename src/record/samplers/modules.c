/* SPDX-License-Identifier: MIT */
#include "record/samplers/modules.h"

#include <string.h>
#include <sys/stat.h>

/*
 * Ours come after all of the runtime's generations. So its stacks never resolve to our modules,
 * and ours always do, however differently the two of us saw libraries come and go.
 */
#define FIRST_GENERATION 0x80000000U

struct mc_sampled_modules {
	GPtrArray *mapped;
	GPtrArray *own; /* borrowed from mapped */
	GHashTable *needed;
	GQueue unannounced; /* borrowed from needed */
	struct mc_sampled_module *last_found;
	uint32_t generation;
	bool has_program;
};

static void clear_module(void *data)
{
	struct mc_sampled_module *module = data;

	mc_unwind_tables_release(&module->tables);
	g_free((char *)module->event.path);
}

static void release_module(void *module)
{
	g_rc_box_release_full(module, clear_module);
}

static void add_module(struct mc_sampled_modules *modules, struct mc_sampled_module *module)
{
	g_ptr_array_add(modules->mapped, module);
	if (module->event.flags & MEMCALLER_MODULE_OWN)
		g_ptr_array_add(modules->own, module);
}

struct mc_sampled_modules *mc_sampled_modules_new(const struct mc_sampled_modules *parent)
{
	struct mc_sampled_modules *modules = g_new0(struct mc_sampled_modules, 1);

	modules->mapped = g_ptr_array_new_with_free_func(release_module);
	modules->own = g_ptr_array_new();
	modules->needed = g_hash_table_new_full(NULL, NULL, release_module, NULL);
	modules->generation = parent ? parent->generation : FIRST_GENERATION;
	modules->has_program = parent;
	for (unsigned int i = 0; parent && i < parent->mapped->len; i++)
		add_module(modules, g_rc_box_acquire(parent->mapped->pdata[i]));
	return modules;
}

void mc_sampled_modules_free(struct mc_sampled_modules *modules)
{
	g_queue_clear(&modules->unannounced);
	g_hash_table_unref(modules->needed);
	g_ptr_array_unref(modules->own);
	g_ptr_array_unref(modules->mapped);
	g_free(modules);
}

static void read_build_id(struct mc_sampled_module *module, const ElfW(Phdr) * notes)
{
	struct mc_bytes file = module->tables.image;
	size_t align = notes->p_align == 8 ? 8 : 4;
	uint64_t at = notes->p_offset, end = at + notes->p_filesz;

	while (at < end && end <= file.size && end - at >= sizeof(ElfW(Nhdr))) {
		ElfW(Nhdr) note;
		uint64_t name = at + sizeof(note), value;

		memcpy(&note, file.data + at, sizeof(note));
		value = (name + note.n_namesz + align - 1) & -(uint64_t)align;
		if (value + note.n_descsz > end)
			return;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof("GNU") &&
		    !memcmp(file.data + name, "GNU", sizeof("GNU")) &&
		    note.n_descsz <= sizeof(module->build_id)) {
			memcpy(module->build_id, file.data + value, note.n_descsz);
			module->event.build_id_size = note.n_descsz;
		}
		at = (value + note.n_descsz + align - 1) & -(uint64_t)align;
	}
}

static void read_segments(struct mc_sampled_module *module)
{
	struct memcaller_module *event = &module->event;

	event->bias = module->tables.bias;
	event->build_id = module->build_id;
	event->start = module->load_start = UINT64_MAX;
	for (unsigned int i = 0; i < module->tables.phnum; i++) {
		const ElfW(Phdr) *segment = &module->tables.phdrs[i];
		uint64_t start = (uintptr_t)(module->tables.bias + segment->p_vaddr);
		uint64_t end = start + segment->p_memsz;

		if (segment->p_type == PT_NOTE)
			read_build_id(module, segment);
		if (segment->p_type != PT_LOAD)
			continue;
		module->load_start = MIN(module->load_start, start);
		module->load_end = MAX(module->load_end, end);
		if (segment->p_flags & PF_X) {
			event->start = MIN(event->start, start);
			event->end = MAX(event->end, end);
		}
	}
}

/* An overlay filesystem may put a layer's number in the high bits of what stat() reports. */
static bool is_mapped_file(const char *path, const struct mc_mmap_record *record,
			   struct stat *status)
{
	return stat(path, status) == 0 && S_ISREG(status->st_mode) &&
	       (uint32_t)status->st_ino == (uint32_t)record->inode;
}

/* A path to the very file that was mapped: not one that replaced it, nor one in another root. */
static char *locate(const struct mc_mmap_record *record, struct stat *status)
{
	g_autofree char *in_its_root = NULL;

	if (!strcmp(record->path, "[vdso]") || is_mapped_file(record->path, record, status))
		return g_strdup(record->path);
	in_its_root = g_strdup_printf("/proc/%u/root%s", record->pid, record->path);
	return is_mapped_file(in_its_root, record, status) ? g_steal_pointer(&in_its_root) : NULL;
}

static struct mc_sampled_module *open_module(const struct mc_mmap_record *record)
{
	struct stat status = { 0 };
	g_autofree char *path = locate(record, &status);
	g_autofree char *name = g_path_get_basename(record->path);
	struct mc_sampled_module *module = g_rc_box_new0(struct mc_sampled_module);

	if (!path ||
	    !mc_unwind_tables_open(&module->tables, path, record->address, record->offset)) {
		g_rc_box_release(module);
		return NULL;
	}
	read_segments(module);
	module->inode = record->inode;
	module->event.path = g_strdup(record->path);
	module->event.file_size = status.st_size;
	module->event.file_mtime_ns =
		status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
	if (g_pattern_match_simple("libmemcaller*.so*", name))
		module->event.flags = MEMCALLER_MODULE_OWN;
	module->loader = g_pattern_match_simple("ld-*.so*", name) ||
			 g_str_has_prefix(name, "ld.so.") || g_str_has_prefix(name, "ld64.so.");
	module->tracer = g_str_has_prefix(name, "libmemcaller-tracepoints.") ||
			 g_str_has_prefix(name, "liblttng-ust");
	return module;
}

/* Changing the protection of code, as patching libc does, is reported like a new mapping. */
static bool is_part_of(const struct mc_sampled_module *module, const struct mc_mmap_record *record)
{
	if (module->inode != record->inode || strcmp(module->event.path, record->path) != 0)
		return false;
	for (unsigned int i = 0; i < module->tables.phnum; i++) {
		const ElfW(Phdr) *segment = &module->tables.phdrs[i];
		uintptr_t file_start = module->tables.bias + segment->p_vaddr - segment->p_offset;

		if (segment->p_type == PT_LOAD &&
		    file_start == (uintptr_t)(record->address - record->offset))
			return true;
	}
	return false;
}

/* The kernel doesn't report unmapping: a module has gone when other code takes its place. */
static void evict(struct mc_sampled_modules *modules, uint64_t start, uint64_t end)
{
	for (unsigned int i = modules->mapped->len; i--;) {
		struct mc_sampled_module *module = modules->mapped->pdata[i];

		if (module->event.start >= end || module->event.end <= start)
			continue;
		modules->generation++;
		modules->last_found = NULL;
		g_ptr_array_remove_fast(modules->own, module);
		g_ptr_array_remove_index_fast(modules->mapped, i);
	}
}

void mc_sampled_modules_map(struct mc_sampled_modules *modules, const struct mc_mmap_record *record,
			    uint64_t time_ns)
{
	bool is_program = !modules->has_program && record->inode;
	struct mc_sampled_module *module;

	for (unsigned int i = 0; i < modules->mapped->len; i++)
		if (is_part_of(modules->mapped->pdata[i], record))
			return;
	modules->has_program |= is_program;
	evict(modules, record->address, record->address + record->size);
	module = open_module(record);
	if (!module)
		return;
	evict(modules, module->event.start, module->event.end);
	if (is_program)
		module->event.flags = MEMCALLER_MODULE_PROGRAM;
	module->event.generation = module->tables.generation = modules->generation;
	module->mapped_ns = time_ns;
	add_module(modules, module);
}

uint32_t mc_sampled_modules_generation(const struct mc_sampled_modules *modules)
{
	return modules->generation;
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
	for (unsigned int i = 0; i < modules->mapped->len; i++)
		if (has_code_at(modules->mapped->pdata[i], address))
			return modules->last_found = modules->mapped->pdata[i];
	return NULL;
}

bool mc_sampled_modules_own(const struct mc_sampled_modules *modules, uint64_t address)
{
	for (unsigned int i = 0; i < modules->own->len; i++) {
		const struct mc_sampled_module *module = modules->own->pdata[i];

		if (address >= module->load_start && address < module->load_end)
			return true;
	}
	return false;
}

void mc_sampled_modules_need(struct mc_sampled_modules *modules, struct mc_sampled_module *module)
{
	if (g_hash_table_contains(modules->needed, module))
		return;
	g_hash_table_add(modules->needed, g_rc_box_acquire(module));
	g_queue_push_tail(&modules->unannounced, module);
}

const struct memcaller_module *mc_sampled_modules_next_needed(struct mc_sampled_modules *modules)
{
	struct mc_sampled_module *module = g_queue_pop_head(&modules->unannounced);

	return module ? &module->event : NULL;
}

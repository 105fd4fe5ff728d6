/* SPDX-License-Identifier: MIT */
#include "runtime/modules.h"

#include <dlfcn.h>

#define URCU_INLINE_SMALL_FUNCTIONS
#include <urcu/pointer.h>

#include "base/build-id.h"
#include "runtime/dynamic.h"
#include "runtime/memory.h"
#include "runtime/shm.h"

uint32_t mc_modules_version;

static struct mc_loaded_module *modules;
static uint32_t generations;

struct mc_loaded_module *mc_modules_first(void)
{
	return rcu_dereference(modules);
}

static bool is_program(const struct link_map *map)
{
	return !map->l_prev && !map->l_name[0];
}

static void read_build_id(struct mc_module_facts *identity, const ElfW(Phdr) * segment)
{
	const void *notes = (const void *)(uintptr_t)(identity->bias + segment->p_vaddr);
	struct mc_cursor id =
		mc_build_id_in(mc_cursor_native(notes, segment->p_memsz), segment->p_align);

	if (id.left && id.left <= MC_BUILD_ID_BYTES) {
		identity->build_id_size = id.left;
		mc_copy_bytes(identity->build_id, id.next, id.left);
	}
}

static void identify(struct mc_module_facts *identity, char *path, const struct link_map *map,
		     struct mc_program_headers headers)
{
	struct statx file;

	mc_clear_words(identity, sizeof(*identity));
	identity->bias = map->l_addr;
	identity->start = UINTPTR_MAX;
	for (const ElfW(Phdr) *each = headers.first; each < headers.first + headers.count; each++) {
		uintptr_t start = map->l_addr + each->p_vaddr;

		if (each->p_type == PT_NOTE)
			read_build_id(identity, each);
		if (each->p_type == PT_LOAD && start < identity->start)
			identity->start = start;
		if (each->p_type == PT_LOAD && start + each->p_memsz > identity->end)
			identity->end = start + each->p_memsz;
	}

	if (is_program(map)) {
		identity->flags = MEMCALLER_MODULE_PROGRAM;
		mc_copy_text(path, mc_image.path, PATH_MAX);
	} else {
		if (map == mc_own_link_map())
			identity->flags = MEMCALLER_MODULE_OWN;
		mc_library_path(path, map->l_name, identity->start);
	}
	if (!identity->build_id_size && mc_stat(path, &file)) {
		identity->file_size = file.stx_size;
		identity->file_mtime_ns =
			file.stx_mtime.tv_sec * UINT64_C(1000000000) + file.stx_mtime.tv_nsec;
	}
}

static bool is_same_file(const struct mc_loaded_module *module, struct mc_module_facts *identity,
			 const char *path)
{
	identity->generation = module->identity.generation;
	return !memcmp(&module->identity, identity, sizeof(*identity)) &&
	       !strcmp(module->path, path);
}

/* Returns the entry that this very library had here before, or else gives it a generation. */
static struct mc_loaded_module *succeed(struct mc_loaded_module *first,
					struct mc_module_facts *identity, const char *path)
{
	bool reused = false;

	for (struct mc_loaded_module *old = first; old; old = mc_load_acquire(&old->next)) {
		if (old->identity.start >= identity->end || identity->start >= old->identity.end)
			continue;
		if (!mc_load(&old->replaced) && is_same_file(old, identity, path))
			return old;
		mc_store(&old->replaced, true);
		mc_store(&old->link_map, NULL);
		reused = true;
	}
	identity->generation = reused ? mc_fetch_add(&generations, 1) + 1 : 0;
	return NULL;
}

/*
 * Or plugins that take turns at an address would lengthen every search. A reader that stands on a
 * dropped module still finds the rest, and a race can at worst leave one in until the next time.
 */
static void drop_replaced(struct mc_loaded_module *module)
{
	for (struct mc_loaded_module *next; (next = rcu_dereference(module->next));)
		if (mc_load(&next->replaced) && mc_load(&next->announced_in))
			rcu_assign_pointer(module->next, rcu_dereference(next->next));
		else
			module = next;
}

static struct mc_loaded_module *add(struct mc_thread_ctx *ctx, const struct dl_find_object *found)
{
	struct mc_program_headers headers = mc_program_headers(found->dlfo_link_map);
	struct mc_loaded_module *module, *first, *seen;
	struct mc_module_facts identity;
	char *path = ctx->path_buffer;

	if (!path)
		path = ctx->path_buffer = mc_pool_take(&ctx->pool, PATH_MAX);
	if (!path || !headers.count)
		return NULL;
	identify(&identity, path, found->dlfo_link_map, headers);

	/* If another thread publishes this module first, the next round finds its entry. */
	do {
		first = mc_modules_first();
		module = succeed(first, &identity, path);
		if (module)
			break;
		module = mc_take_lasting(sizeof(*module) + strlen(path) + 1);
		if (!module)
			return NULL;
		module->next = first;
		mc_copy_bytes(&module->identity, &identity, sizeof(identity));
		mc_copy_text(module->path, path, PATH_MAX);
		mc_unwind_tables_init(&module->tables, identity.bias, headers.first, headers.count,
				      module->path);
		module->tables.generation = identity.generation;
		/* liburcu 0.15 ends this macro with a semicolon, so it can't be the condition. */
		seen = rcu_cmpxchg_pointer(&modules, first, module);
	} while (seen != first);

	mc_log("module %s at %#llx to %#llx, generation %u, with %s build id", module->path,
	       (unsigned long long)identity.start, (unsigned long long)identity.end,
	       module->identity.generation, identity.build_id_size ? "a" : "no");
	rcu_assign_pointer(module->link_map, found->dlfo_link_map);
	mc_fetch_add(&mc_modules_version, 1);
	drop_replaced(module);
	return module;
}

static void announce(struct mc_thread_ctx *ctx, struct mc_loaded_module *module)
{
	size_t length = strlen(module->path), size = sizeof(struct mc_module_record) + length + 1;
	struct mc_module_record *record = mc_record_begin(&ctx->writer, MC_RECORD_MODULE, size);

	if (!record)
		return;
	mc_copy_bytes(&record->fixed, &module->identity, sizeof(record->fixed));
	mc_copy_text(record->path, module->path, length + 1);
	mc_record_publish(&ctx->writer, &record->header, size);
	mc_store(&module->announced_in, mc_image.serial);
}

static bool covers(const struct mc_loaded_module *module, uintptr_t address)
{
	return address >= module->identity.start && address < module->identity.end;
}

static struct mc_loaded_module *find_loaded(uintptr_t address)
{
	for_each_module(module)
		if (covers(module, address) && rcu_dereference(module->link_map))
			return module;
	return NULL;
}

struct mc_loaded_module *mc_module_at(struct mc_thread_ctx *ctx, uintptr_t address)
{
	struct mc_loaded_module *module = find_loaded(address);
	int saved_errno = errno;
	struct dl_find_object found;

	mc_assert(ctx->frame.sp);
	if (!module && !_dl_find_object((void *)address, &found))
		module = add(ctx, &found);
	if (module && mc_shm && mc_load(&module->announced_in) != mc_image.serial)
		announce(ctx, module);
	errno = saved_errno;
	return module && covers(module, address) ? module : NULL;
}

static void unload(struct mc_loaded_module *module)
{
	mc_log("module %s was unloaded", module->path);
	rcu_assign_pointer(module->link_map, NULL);
	mc_image_raise_epoch();
}

void mc_modules_recheck(void)
{
	for_each_module(module) {
		const struct link_map *map = rcu_dereference(module->link_map);

		if (map && !(module->identity.flags & MEMCALLER_MODULE_PROGRAM) &&
		    map != mc_link_map_at((void *)(uintptr_t)module->identity.start))
			unload(module);
	}
}

void mc_modules_loader_frees(const void *block)
{
	for_each_module(module)
		if (rcu_dereference(module->link_map) == block)
			unload(module);
}

struct mc_range mc_module_range(const void *address)
{
	struct dl_find_object found;

	if (!address || _dl_find_object((void *)address, &found))
		return (struct mc_range){ 0 };
	return (struct mc_range){ (uintptr_t)found.dlfo_map_start,
				  (char *)found.dlfo_map_end - (char *)found.dlfo_map_start };
}

/* SPDX-License-Identifier: MIT */
/*
 * Puts the hooks between the program and the functions that it would have called without us.
 *
 * A preload, or a library that the program names before libc, gets its calls from the loader. We
 * don't if only a library or a plugin links us, if an allocator is named before us, or from a
 * plugin that is opened with RTLD_DEEPBIND. So we take over the definition that the loader prefers:
 * its symbol is pointed at the hook, for all later lookups, and so is each slot that has it
 * already.
 *
 * A module in front of us may be a layer that calls the next definition, which is our hook. So that
 * such a call doesn't come back to it, only libc's definitions are given to the hook itself. An
 * allocator's go to a second entry, the front one, which calls that allocator.
 */
#include "shim/shim.h"

#include "base/seccomp.h"
#include "runtime/dynamic.h"
#include "shim/heap-table.h"
#include "shim/hook.h"

#define OPERATOR_NEW "_Znw" MC_SIZE_T
#define SET_NEW_HANDLER "_ZSt15set_new_handlerPFvvE"
#define SIEVE_SIZE 1024

struct rebinding {
	struct mc_editor editor;
	const struct link_map *module;
	bool sieve[SIEVE_SIZE]; /* of the displaced addresses */
};

bool mc_precedes_us(const struct link_map *module)
{
	const struct link_map *earlier = mc_own_link_map();

	while (earlier && earlier != module)
		earlier = earlier->l_prev;
	return earlier;
}

/* Any other module with an operator new may well call it, or its delete, out of our sight. */
static bool is_allocator(const struct link_map *module)
{
	return module->l_prev &&
	       (mc_symbol_in(module, "malloc") || mc_symbol_in(module, SET_NEW_HANDLER));
}

/* libc_malloc_debug's definitions have libc's versions, but not as their defaults. */
static void take_real_functions(const struct link_map *module, const struct mc_dynamic *libc)
{
	struct mc_dynamic dynamic;

	mc_dynamic_read(&dynamic, module);
	for_each_hook(hook) {
		const char *version = NULL;

		if (hook->real)
			continue;
		if (hook->front_entry && dynamic.version_definitions)
			version = mc_symbol_version(libc, mc_find_symbol(libc, hook->name, NULL));
		hook->real =
			mc_symbol_address(&dynamic, mc_find_symbol(&dynamic, hook->name, version));
		hook->in_libc = hook->real && module == libc->module;
	}
}

void mc_bind_real_functions(void)
{
	const struct link_map *own = mc_own_link_map(), *module;
	struct mc_dynamic libc;

	mc_dynamic_read(&libc, mc_libc_link_map());
	mc_libc_syscall = mc_libc_symbol("syscall");
	if (mc_precedes_us(libc.module))
		take_real_functions(libc.module, &libc);
	for (module = own->l_next; module; module = module->l_next)
		take_real_functions(module, &libc);
	/* A plugin can find our operator new before a C++ library that was loaded earlier. */
	for (module = own->l_prev; module; module = module->l_prev)
		if (is_allocator(module))
			take_real_functions(module, &libc);
}

struct own_imports {
	struct mc_editor editor;
	struct mc_dynamic libc;
};

static void bind_to_libc(void **slot, const char *name, void *data)
{
	/* What we allocate for the program, it may free. */
	static const char *const programs[] = { "malloc", "calloc", "realloc", "free" };
	struct own_imports *imports = data;
	void *function;

	if (!*slot || mc_link_map_at(*slot) == imports->libc.module)
		return;
	for (size_t i = 0; i < MC_ARRAY_SIZE(programs); i++)
		if (mc_same_text(name, programs[i]))
			return;
	function = mc_symbol_address(&imports->libc, mc_find_symbol(&imports->libc, name, NULL));
	if (function)
		mc_edit(&imports->editor, mc_own_link_map(), slot, (uintptr_t)function);
}

void mc_bind_own_imports(void)
{
	struct own_imports imports = { 0 };

	mc_dynamic_read(&imports.libc, mc_libc_link_map());
	mc_visit_slots(mc_own_link_map(), bind_to_libc, &imports);
	mc_edit_end(&imports.editor);
}

static bool *sieve_for(struct rebinding *rebinding, const void *address)
{
	return &rebinding->sieve[mc_mix(0, (uintptr_t)address) % SIEVE_SIZE];
}

/* A slot that is bound lazily, and isn't yet, will get what the symbol says. */
static void rebind_slot(void **slot, const char *name, void *data)
{
	struct rebinding *rebinding = data;

	if (!*slot || !*sieve_for(rebinding, *slot))
		return;
	for_each_hook(hook)
		if (hook->displaced == *slot &&
		    (name ? mc_same_text(name, hook->name) : !!hook->front_entry))
			mc_edit(&rebinding->editor, rebinding->module, slot,
				(uintptr_t)hook->replacement);
}

/* The loader keeps the allocator's functions in variables that no relocation names. */
static void rebind_loader(struct rebinding *rebinding)
{
	struct mc_program_headers headers = mc_program_headers(rebinding->module);

	for (const ElfW(Phdr) *each = headers.first; each < headers.first + headers.count; each++) {
		void **words =
			(void **)((rebinding->module->l_addr + each->p_vaddr) & -sizeof(void *));

		for (size_t i = 0;
		     each->p_type == PT_GNU_RELRO && i < each->p_memsz / sizeof(*words); i++)
			rebind_slot(&words[i], NULL, rebinding);
	}
}

/* Replaces each hook's displaced function wherever it has been bound. */
static bool rebind_slots(void)
{
	static struct rebinding rebinding;
	const struct link_map *own = mc_own_link_map();
	const struct link_map *loader = mc_link_map_at((void *)_r_debug.r_brk);
	bool any = false;

	for_each_hook(hook)
		if (hook->displaced)
			any = *sieve_for(&rebinding, hook->displaced) = true;
	for (rebinding.module = mc_program_link_map(); any && rebinding.module;
	     rebinding.module = rebinding.module->l_next) {
		if (rebinding.module == loader)
			rebind_loader(&rebinding);
		else if (rebinding.module != own)
			mc_visit_slots(rebinding.module, rebind_slot, &rebinding);
	}
	return mc_edit_end(&rebinding.editor);
}

void mc_withdraw_hooks(bool all_but_libcs)
{
	struct mc_editor editor = { 0 };
	struct mc_dynamic own;

	mc_dynamic_read(&own, mc_own_link_map());
	for_each_hook(hook) {
		bool stays = all_but_libcs ? hook->in_libc : !!hook->real;
		ElfW(Sym) *symbol = stays ? NULL : mc_find_symbol(&own, hook->name, NULL);

		/* The loader passes over a symbol with no value. A weak reference gets NULL. */
		if (symbol) {
			mc_edit(&editor, own.module, &symbol->st_value, 0);
			hook->displaced = hook->entry;
			hook->replacement = hook->real;
		}
	}
	mc_edit_end(&editor);
	rebind_slots();
	for_each_hook(hook)
		hook->displaced = NULL;
}

static void redirect(struct mc_editor *editor, const struct mc_dynamic *dynamic, ElfW(Sym) * symbol,
		     const struct mc_hook *hook, void *entry)
{
	if (ELF32_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC) {
		if (entry != hook->entry)
			return;
		entry = hook->resolver;
	}
	mc_edit(editor, dynamic->module, &symbol->st_value,
		(uintptr_t)entry - dynamic->module->l_addr);
}

/* The program's own calls of its allocator reach us only if the linker wrapped them. */
static bool can_take_over(const struct link_map *module, const struct mc_hook *hook)
{
	bool is_operator = hook->name[0] == '_' && hook->name[1] == 'Z';

	if (!hook->front_entry)
		return false;
	if (module->l_prev)
		return is_allocator(module);
	return mc_imports(module, is_operator ? "memcaller_bound_new" : "memcaller_bound_malloc");
}

static void report_unseen(const struct mc_hook *hook)
{
	if (mc_tracks(MEMCALLER_KIND_HEAP) && !strcmp(hook->name, "malloc"))
		mc_image_warn(MC_WARNING_OWN_MALLOC);
	if (mc_tracks(MEMCALLER_KIND_HEAP) && !strcmp(hook->name, OPERATOR_NEW))
		mc_image_warn(MC_WARNING_OWN_NEW);
	if (mc_tracks(MEMCALLER_KIND_COPY) && !strcmp(hook->name, "memcpy"))
		mc_image_warn(MC_WARNING_OWN_MEMCPY);
}

static void take_over(struct mc_editor *editor, const struct link_map *module)
{
	bool is_libc = module == mc_libc_link_map(), in_front = mc_precedes_us(module);
	struct mc_dynamic dynamic;

	mc_dynamic_read(&dynamic, module);
	for_each_hook(hook) {
		ElfW(Sym) *symbol = mc_find_symbol(&dynamic, hook->name, NULL);
		void *function = mc_symbol_address(&dynamic, symbol), *entry = hook->entry;

		if (!symbol || (hook->displaced && (in_front || function != hook->real)))
			continue;
		/* A plugin with RTLD_DEEPBIND gets libc's malloc, whatever the program uses. */
		if (!in_front && function != hook->real && hook->front_entry) {
			entry = hook->front_entry;
		} else if (function != hook->real || (!is_libc && !is_allocator(module))) {
			if (in_front && !can_take_over(module, hook))
				report_unseen(hook);
			if (!in_front || !can_take_over(module, hook))
				continue;
			entry = hook->front_entry;
		}
		if (in_front || entry != hook->entry) {
			hook->replacement = entry;
			mc_store_release(&hook->displaced, function);
		}
		redirect(editor, &dynamic, symbol, hook, entry);
	}
}

void mc_bind_hooks(void)
{
	const struct link_map *own = mc_own_link_map(), *libc = mc_libc_link_map();
	struct mc_editor editor = { 0 };
	bool bound;

	for (const struct link_map *module = mc_program_link_map(); module != own;
	     module = module->l_next)
		take_over(&editor, module);
	bound = mc_edit_end(&editor);
	if (!mc_precedes_us(libc))
		take_over(&editor, libc);
	mc_edit_end(&editor);
	if (!rebind_slots() || !bound)
		mc_image_warn(MC_WARNING_UNBOUND);
}

/* SPDX-License-Identifier: MIT */
#include "runtime/dynamic.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/bytes.h"
#include "base/compiler.h"
#include "base/seccomp.h"

struct mc_program_headers mc_program_headers(const struct link_map *module)
{
	struct dl_find_object found;
	const ElfW(Ehdr) * header;

	if (!module->l_prev && !module->l_name[0])
		return (struct mc_program_headers){ (void *)getauxval(AT_PHDR),
						    getauxval(AT_PHNUM) };
	if (_dl_find_object(module->l_ld, &found))
		return (struct mc_program_headers){ 0 };
	header = found.dlfo_map_start;
	for (int i = 0; i < SELFMAG; i++)
		if (header->e_ident[i] != (unsigned char)ELFMAG[i])
			return (struct mc_program_headers){ 0 };
	return (struct mc_program_headers){ (void *)((char *)header + header->e_phoff),
					    header->e_phnum };
}

static void close_segment(struct mc_editor *editor)
{
	if (editor->size && !(editor->protection & PROT_WRITE))
		mc_syscall(SYS_mprotect, editor->start, editor->size, editor->protection);
	editor->size = 0;
}

/* Finds the pages around the address that the loader left with one protection. */
static void find_pages(struct mc_editor *editor, const struct link_map *module, uintptr_t address)
{
	struct mc_program_headers headers = mc_program_headers(module);
	uintptr_t page = getauxval(AT_PAGESZ);

	for (const ElfW(Phdr) *each = headers.first; each < headers.first + headers.count; each++) {
		uintptr_t start = module->l_addr + each->p_vaddr, end = start + each->p_memsz;
		bool relro = each->p_type == PT_GNU_RELRO;

		start &= -page;
		end = relro ? end & -page : MC_ROUND_UP(end, page);
		if ((!relro && each->p_type != PT_LOAD) || address < start || address >= end)
			continue;
		editor->start = start;
		editor->size = end - start;
		editor->protection = PROT_READ;
		if (relro)
			return;
		editor->protection |= (each->p_flags & PF_W ? PROT_WRITE : 0) |
				      (each->p_flags & PF_X ? PROT_EXEC : 0);
	}
}

static bool open_segment(struct mc_editor *editor, const struct link_map *module, uintptr_t address)
{
	/* A writable segment isn't remembered, since its start may have been made read-only. */
	if (address - editor->start < editor->size && !(editor->protection & PROT_WRITE))
		return true;
	close_segment(editor);
	find_pages(editor, module, address);
	if (editor->size && !(editor->protection & PROT_WRITE) &&
	    mc_syscall(SYS_mprotect, editor->start, editor->size, editor->protection | PROT_WRITE))
		editor->size = 0;
	return editor->size;
}

void mc_edit(struct mc_editor *editor, const struct link_map *module, void *word, uintptr_t value)
{
	if (open_segment(editor, module, (uintptr_t)word))
		mc_store_release((uintptr_t *)word, value);
	else
		editor->failed = true;
}

bool mc_edit_end(struct mc_editor *editor)
{
	close_segment(editor);
	return !editor->failed;
}

struct import {
	struct mc_editor editor;
	const struct link_map *module;
	const char *name;
	void *function;
};

static void rebind_if_named(void **slot, const char *name, void *data)
{
	struct import *import = data;

	if (mc_same_text(name, import->name))
		mc_edit(&import->editor, import->module, slot, (uintptr_t)import->function);
}

bool mc_rebind_import(const struct link_map *module, const char *name, void *function)
{
	struct import import = { .module = module, .name = name, .function = function };

	mc_visit_slots(module, rebind_if_named, &import);
	return mc_edit_end(&import.editor);
}

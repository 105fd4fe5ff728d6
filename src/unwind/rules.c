/* SPDX-License-Identifier: MIT */
#include "unwind/cfi.h"

#include <signal.h>
#include <ucontext.h>

#include "unwind/mips.h"
#include "unwind/module.h"

/* How far the start-up code's calls can be from the entry point. */
#define PROGRAM_ENTRY_SIZE 112
#define LOADER_ENTRY_SIZE 256

enum mc_row_status mc_trampoline_row(struct mc_bytes code, struct mc_cfi_row *row)
{
#ifdef MC_ARCH_TRAMPOLINES
	static const struct mc_trampoline trampolines[] = { MC_ARCH_TRAMPOLINES };

	for (const struct mc_trampoline *it = trampolines; it < trampolines + MC_COUNT(trampolines);
	     it++) {
		if (code.size < it->size || memcmp(code.data, &it->code, it->size) != 0)
			continue;
		if (it->kind != MC_SIGNAL_RETURN)
			return it->kind == MC_CONTEXT_EXIT ? MC_PLANTED : MC_OUTERMOST;
		mc_row_start(row, MC_ARCH_SP, MC_PC);
		for (int column = 0; column < MC_ARCH_REGISTERS; column++)
			mc_rule_set(&row->rules[column], MC_AT_OFFSET,
				    it->registers + column * it->stride);
		mc_rule_set(&row->rules[MC_PC], MC_AT_OFFSET, it->pc);
		if (it->link)
			mc_rule_set(&row->rules[MC_LINK], MC_AT_OFFSET, it->link);
		row->signal = true;
		return MC_HAS_ROW;
	}
#endif
	(void)code, (void)row;
	return MC_NO_ROW;
}

static bool find_loaded_entry(const struct mc_unwind_tables *tables, uintptr_t address,
			      struct mc_rule_search *search)
{
	const ElfW(Phdr) *segment = mc_module_segment(tables, PT_GNU_EH_FRAME);
	uintptr_t eh_frame, entry;

	if (!segment)
		return false;
	search->section = mc_module_from(tables, segment->p_vaddr);
	if (!mc_eh_frame_search(&search->section, address, &eh_frame, &entry))
		return false;
	search->section = mc_module_from(tables, eh_frame);
	return mc_fde_read(&search->section, entry - eh_frame, &search->fde);
}

static bool from_eh_frame(const struct mc_unwind_tables *tables, uintptr_t address,
			  struct mc_rule_search *search)
{
	return find_loaded_entry(tables, address, search) &&
	       mc_fde_row(&search->section, &search->fde, address, &search->row, &search->scratch);
}

static bool from_file(struct mc_unwind_tables *tables, enum mc_file_table table, uintptr_t address,
		      struct mc_rule_search *search)
{
	size_t offset;
	const struct mc_cfi_section *section = mc_file_search(tables, table, address, &offset);

	return section && mc_fde_read(section, offset, &search->fde) &&
	       mc_fde_row(section, &search->fde, address, &search->row, &search->scratch);
}

static bool is_start_up_code(const struct mc_unwind_tables *tables, uintptr_t address)
{
	const ElfW(Phdr) *first = mc_module_segment(tables, PT_LOAD);
	const ElfW(Ehdr) * header;

	if (!first || first->p_offset || first->p_vaddr % sizeof(uintptr_t))
		return false;
	header = mc_elf_header(mc_module_from(tables, first->p_vaddr).bytes);
	if (!header || !header->e_entry)
		return false;
	if (tables->is_loader)
		return address - header->e_entry < LOADER_ENTRY_SIZE;
	return mc_module_segment(tables, PT_INTERP) &&
	       address - header->e_entry < PROGRAM_ENTRY_SIZE;
}

static enum mc_row_status judge(const struct mc_unwind_tables *tables, uintptr_t address,
				bool interrupted, const struct mc_cfi_row *row)
{
	enum mc_how how = row->rules[row->return_column].how;

	if (how == MC_UNDEFINED)
		return MC_OUTERMOST;
	/* A call overwrote the link register, so a function that didn't save it can't return. */
	if (how == MC_UNCHANGED && (!interrupted || row->return_column == MC_PC))
		return is_start_up_code(tables, address) ? MC_OUTERMOST : MC_NO_ROW;
	return MC_HAS_ROW;
}

#if defined(MC_ARCH_SCANS_MIPS_CODE)
static const uint8_t *find_record(void *tables, uintptr_t address)
{
	size_t offset;
	const struct mc_cfi_section *pdr = mc_file_search(tables, MC_PDR, address, &offset);

	return pdr ? pdr->bytes.data + offset : NULL;
}

static bool from_cpu_tables(struct mc_unwind_tables *tables, uintptr_t pc, bool interrupted,
			    struct mc_cfi_row *row)
{
	struct mc_mips_module module = { mc_module_around(tables, pc, PF_X), find_record, tables };

	return pc % 4 == 0 && mc_mips_row(&module, pc, interrupted, row);
}

/* An odd address is MIPS16 or microMIPS code, which isn't decoded. */
static bool may_follow_call(const struct mc_unwind_tables *tables, uintptr_t pc)
{
	struct mc_cfi_section code = mc_module_around(tables, pc - 1, PF_X);

	return pc % 2 || mc_mips_is_return_address(&code, pc);
}
#elif defined(MC_ARCH_HAS_EXIDX)
static bool from_cpu_tables(struct mc_unwind_tables *tables, uintptr_t pc, bool interrupted,
			    struct mc_cfi_row *row)
{
	const ElfW(Phdr) *index = mc_module_segment(tables, PT_ARM_EXIDX);
	struct mc_cfi_section segment;

	if (!index)
		return false;
	segment = mc_module_around(tables, index->p_vaddr, 0);
	return mc_exidx_row(&segment, index->p_vaddr, index->p_filesz, pc - !interrupted, row);
}
#else
#define from_cpu_tables(tables, pc, interrupted, row) false
#endif

#ifndef MC_ARCH_SCANS_MIPS_CODE
#define may_follow_call(tables, pc) true
#endif

static bool starts_function(const struct mc_unwind_tables *tables, uintptr_t address,
			    struct mc_rule_search *search)
{
	return find_loaded_entry(tables, address, search) && search->fde.start == address;
}

enum mc_row_status mc_find_row(struct mc_unwind_tables *tables, uintptr_t pc, bool interrupted,
			       struct mc_rule_search *search)
{
	uintptr_t next = pc - tables->bias, address = next - !interrupted;
	struct mc_cfi_row *row = &search->row;
	enum mc_row_status trampoline = mc_trampoline_row(mc_module_from(tables, next).bytes, row);

	search->scratch.module = (uint64_t)tables->serial << 32 | tables->generation;
	if (trampoline == MC_HAS_ROW || (trampoline != MC_NO_ROW && !interrupted))
		return trampoline;
	if (!interrupted && !may_follow_call(tables, next))
		return starts_function(tables, next, search) ? MC_PLANTED : MC_NOT_A_FRAME;
	if (from_eh_frame(tables, address, search))
		return judge(tables, address, interrupted, row);
	if (!interrupted && is_start_up_code(tables, address))
		return MC_OUTERMOST;
	/* The CPU's own tables are exact at a call, and DWARF's at every instruction. */
	if ((!interrupted && from_cpu_tables(tables, next, false, row)) ||
	    from_file(tables, MC_EH_FRAME, address, search) ||
	    from_file(tables, MC_DEBUG_FRAME, address, search) ||
	    (interrupted && from_cpu_tables(tables, next, true, row)))
		return judge(tables, address, interrupted, row);
	return !interrupted && starts_function(tables, next, search) ? MC_PLANTED : MC_NO_ROW;
}

// SPDX-License-Identifier: MIT
#include "symbols/debug-info.h"

#include <dwarf.h>

#include "symbols/private.h"

#define NESTING_LIMIT 256
#define MOST_SHARERS 16

/* A function or an inlined call. All but `die` is filled in at the first visit. */
struct scope {
	Dwarf_Die die;
	const struct mc_function_name *name;
	const char *call_file;
	unsigned int call_line;
	struct mc_ranges inlined;
};

/* How much of a unit has been searched for functions. */
enum reach {
	NOTHING,
	NAMESPACES,
	EVERYTHING
};

struct unit {
	Dwarf_Die die;
	/* The entry whose children are the functions: another file's, with split DWARF. */
	Dwarf_Die root;
	/* If that file was made from a package: it, and the base of its ranges. */
	struct mc_elf_file *unpacked;
	Dwarf_Addr base;
	struct mc_lines *lines;
	struct mc_ranges functions;
	enum reach reach;
};

struct mc_debug_info {
	const struct mc_elf_file *file;
	const GPtrArray *packages;
	bool lines_only;
	struct mc_line_sections sections;
	struct mc_function_names names;
	GHashTable *units; /* by the offset of their entry */
	struct mc_ranges unit_ranges;
	bool all_units_indexed;
	GPtrArray *scopes;
	const char *missing_file;
};

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/* Code that the linker discarded keeps its entries, at address 0 or thereabouts. */
static void add_ranges(const struct mc_debug_info *info, const struct unit *unit, Dwarf_Die *die,
		       struct mc_ranges *ranges, void *value)
{
	Dwarf_Addr base = 0, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		Dwarf_Addr shift =
			unit->base && !base && dwarf_hasattr(die, DW_AT_ranges) ? unit->base : 0;

		if (start + shift >= info->sections.code_start)
			mc_ranges_add(ranges, start + shift, end + shift, value);
	}
}

static void add_scope(struct mc_debug_info *info, const struct unit *unit, Dwarf_Die *die,
		      struct mc_ranges *ranges)
{
	struct scope *scope;

	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return;
	scope = g_new0(struct scope, 1);
	scope->die = *die;
	g_ptr_array_add(info->scopes, scope);
	add_ranges(info, unit, die, ranges, scope);
}

static void free_scope(void *data)
{
	struct scope *scope = data;

	mc_ranges_clear(&scope->inlined);
	g_free(scope);
}

static void index_functions(struct mc_debug_info *info, struct unit *unit, Dwarf_Die *parent,
			    int depth)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			add_scope(info, unit, &die, &unit->functions);
		if ((tag == DW_TAG_namespace || unit->reach == EVERYTHING) && depth < NESTING_LIMIT)
			index_functions(info, unit, &die, depth + 1);
	}
}

static void index_inlined_calls(struct mc_debug_info *info, const struct unit *unit,
				struct scope *scope, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine)
			add_scope(info, unit, &die, &scope->inlined);
		else if (tag != DW_TAG_subprogram && depth < NESTING_LIMIT)
			index_inlined_calls(info, unit, scope, &die, depth + 1);
	}
}

/* Most of a C++ unit is classes, and only local ones hold code: look inside those last. */
static struct scope *find_function(struct mc_debug_info *info, struct unit *unit, uint64_t address)
{
	struct scope *function;

	while (!(function = mc_ranges_find(&unit->functions, address)) &&
	       unit->reach < EVERYTHING) {
		unit->reach++;
		index_functions(info, unit, &unit->root, 0);
	}
	return function;
}

static void visit(struct mc_debug_info *info, struct unit *unit, struct scope *scope)
{
	if (scope->name)
		return;
	scope->name = mc_function_names_get(&info->names, &scope->die);
	scope->call_file =
		mc_lines_file(unit->lines, mc_die_number(&scope->die, DW_AT_call_file, UINT64_MAX));
	scope->call_line = scope->call_file ? mc_die_number(&scope->die, DW_AT_call_line, 0) : 0;
	index_inlined_calls(info, unit, scope, &scope->die, 0);
}

static struct unit *get_unit(struct mc_debug_info *info, Dwarf_Die *die)
{
	void *key = GSIZE_TO_POINTER(dwarf_dieoffset(die));
	struct unit *unit = g_hash_table_lookup(info->units, key);

	if (!unit) {
		unit = g_new0(struct unit, 1);
		unit->die = *die;
		g_hash_table_insert(info->units, key, unit);
	}
	return unit;
}

static void free_unit(void *data)
{
	struct unit *unit = data;

	mc_lines_free(unit->lines);
	mc_ranges_clear(&unit->functions);
	mc_elf_file_free(unit->unpacked);
	g_free(unit);
}

static bool unpack(struct mc_debug_info *info, struct unit *unit)
{
	Dwarf_CU *cu;

	for (size_t i = 0; !unit->unpacked && i < info->packages->len; i++)
		unit->unpacked = mc_package_unit(info->packages->pdata[i], info->file, &unit->die);
	if (!unit->unpacked ||
	    dwarf_get_units(unit->unpacked->dwarf, NULL, &cu, NULL, NULL, &unit->root, NULL))
		return false;
	dwarf_lowpc(&unit->die, &unit->base);
	return true;
}

static void open_unit(struct mc_debug_info *info, struct unit *unit)
{
	const char *folder = info->lines_only ? NULL : text_of(&unit->die, DW_AT_comp_dir);
	uint8_t type = 0;

	unit->lines = mc_lines_read(&info->sections,
				    mc_die_number(&unit->die, DW_AT_stmt_list, UINT64_MAX), folder);
	if (info->lines_only ||
	    dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &unit->root, NULL, NULL, NULL)) {
		unit->reach = EVERYTHING;
	} else if (type != DW_UT_skeleton) {
		unit->root = unit->die;
	} else if (!unit->root.addr && !unpack(info, unit)) {
		/* clang can leave a copy of the inlined calls in the skeleton. */
		unit->root = unit->die;
		if (!info->missing_file)
			info->missing_file = text_of(&unit->die, DW_AT_dwo_name)
						     ?: text_of(&unit->die, DW_AT_GNU_dwo_name);
	}
}

static void index_listed_units(struct mc_debug_info *info)
{
	Dwarf_Aranges *list;
	size_t count;

	if (dwarf_getaranges(info->file->dwarf, &list, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		Dwarf_Word size;
		Dwarf_Off offset;
		Dwarf_Die die;

		if (!dwarf_getarangeinfo(dwarf_onearange(list, i), &start, &size, &offset) &&
		    start >= info->sections.code_start &&
		    dwarf_offdie(info->file->dwarf, offset, &die))
			mc_ranges_add(&info->unit_ranges, start, start + size,
				      get_unit(info, &die));
	}
}

/* clang lists no units in .debug_aranges, and a program can mix compilers. */
static void index_all_units(struct mc_debug_info *info)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	uint8_t type;

	while (!dwarf_get_units(info->file->dwarf, cu, &cu, NULL, &type, &die, NULL))
		if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
		    !g_hash_table_contains(info->units, GSIZE_TO_POINTER(dwarf_dieoffset(&die)))) {
			struct unit *unit = get_unit(info, &die);

			add_ranges(info, unit, &die, &info->unit_ranges, unit);
		}
	info->all_units_indexed = true;
}

static struct unit *find_unit(struct mc_debug_info *info, uint64_t address)
{
	struct unit *unit;

	while (!(unit = mc_ranges_find(&info->unit_ranges, address)) && !info->all_units_indexed)
		index_all_units(info);
	if (unit && !unit->lines)
		open_unit(info, unit);
	return unit;
}

static bool is_declared_at(Dwarf_Die *die, unsigned int declared, unsigned int called)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return !dwarf_formudata(mc_function_attribute(*die, declared, &attribute), &number) &&
	       number == mc_die_number(die, called, 0);
}

/* gcc splits a function and may inline the part back, as a call from the function's own name. */
static bool is_own_part(const struct scope *caller, struct scope *callee)
{
	return caller->name == callee->name &&
	       is_declared_at(&callee->die, DW_AT_decl_line, DW_AT_call_line) &&
	       is_declared_at(&callee->die, DW_AT_decl_column, DW_AT_call_column);
}

bool mc_debug_info_lookup(struct mc_debug_info *info, uint64_t address, GArray *frames)
{
	struct unit *unit = find_unit(info, address);
	struct scope *function = unit ? find_function(info, unit, address) : NULL;
	struct mc_source_frame frame = { 0 };

	if (function) {
		visit(info, unit, function);
		frame.function = function->name->text;
	}
	for (struct scope *scope = function, *callee;
	     scope && (callee = mc_ranges_find(&scope->inlined, address)); scope = callee) {
		visit(info, unit, callee);
		if (is_own_part(scope, callee))
			continue;
		frame.file = callee->call_file;
		frame.line = callee->call_line;
		g_array_prepend_val(frames, frame);
		frame.function = callee->name->text;
		frame.inlined = true;
		frame.artificial = callee->name->artificial;
	}
	frame.file = unit ? mc_lines_find(unit->lines, address, &frame.line) : NULL;
	g_array_prepend_val(frames, frame);
	return function && function->name->qualified;
}

void mc_debug_info_sharers(struct mc_debug_info *info, uint64_t address, GPtrArray *names)
{
	struct scope *function;
	struct unit *unit;

	for (size_t i = 0;
	     i < MOST_SHARERS && (unit = mc_ranges_find_nth(&info->unit_ranges, address, i)); i++) {
		if (!unit->lines)
			open_unit(info, unit);
		find_function(info, unit, address);
		for (size_t j = 0; j < MOST_SHARERS &&
				   (function = mc_ranges_find_nth(&unit->functions, address, j));
		     j++) {
			visit(info, unit, function);
			if (function->name->text &&
			    !g_ptr_array_find(names, function->name->text, NULL))
				g_ptr_array_add(names, (char *)function->name->text);
		}
	}
}

const char *mc_debug_info_missing_file(const struct mc_debug_info *info)
{
	return info->missing_file;
}

struct mc_debug_info *mc_debug_info_new(struct mc_elf_file *file, const GPtrArray *packages,
					bool lines_only, GStringChunk *strings)
{
	struct mc_debug_info *info = g_new0(struct mc_debug_info, 1);

	info->file = file;
	info->packages = packages;
	info->lines_only = lines_only;
	info->sections = (struct mc_line_sections){
		.line = mc_elf_file_bytes(file, ".debug_line", 0),
		.line_str = mc_elf_file_bytes(file, ".debug_line_str", 0),
		.str = mc_elf_file_bytes(file, ".debug_str", 0),
		.code_start = mc_elf_file_code_start(file),
		.strings = strings,
	};
	mc_function_names_init(&info->names, strings);
	info->units = g_hash_table_new_full(NULL, NULL, NULL, free_unit);
	info->scopes = g_ptr_array_new_with_free_func(free_scope);
	index_listed_units(info);
	return info;
}

void mc_debug_info_free(struct mc_debug_info *info)
{
	if (!info)
		return;
	g_ptr_array_unref(info->scopes);
	g_hash_table_unref(info->units);
	mc_ranges_clear(&info->unit_ranges);
	mc_function_names_clear(&info->names);
	g_free(info);
}

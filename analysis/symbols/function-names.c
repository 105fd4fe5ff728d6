// SPDX-License-Identifier: MIT
#include "symbols/debug-info.h"

#include <dwarf.h>

#include "symbols/private.h"

/* Damaged data can make references go round in circles. */
#define NESTING_LIMIT 32

void mc_function_names_init(struct mc_function_names *names, GStringChunk *strings)
{
	names->strings = strings;
	names->functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	names->children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

void mc_function_names_clear(struct mc_function_names *names)
{
	g_hash_table_unref(names->functions);
	g_hash_table_unref(names->children);
}

/* Moves to the entry that this one refers to, if there is one. */
static bool step(Dwarf_Die *die, unsigned int reference)
{
	Dwarf_Attribute attribute;
	Dwarf_Die found;

	if (!dwarf_attr(die, reference, &attribute))
		return false;
	/* libdw looks in the shared file only for the GNU form, which DWARF 5 renamed. */
	if (attribute.form == DW_FORM_ref_sup4)
		attribute.form = DW_FORM_GNU_ref_alt;
	if (!dwarf_formref_die(&attribute, &found))
		return false;
	*die = found;
	return true;
}

static Dwarf_Die follow(Dwarf_Die die, unsigned int reference)
{
	for (int i = 0; i < NESTING_LIMIT && step(&die, reference); i++)
		;
	return die;
}

Dwarf_Attribute *mc_function_attribute(Dwarf_Die die, unsigned int name, Dwarf_Attribute *result)
{
	for (int i = 0; i < NESTING_LIMIT; i++) {
		if (dwarf_attr(&die, name, result))
			return result;
		if (!step(&die, DW_AT_abstract_origin) && !step(&die, DW_AT_specification))
			break;
	}
	return NULL;
}

uint64_t mc_die_number(Dwarf_Die *die, unsigned int name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? otherwise : number;
}

static const char *name_of(Dwarf_Die *die, unsigned int sort)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(mc_function_attribute(*die, sort, &attribute));
}

static const GArray *children_of(struct mc_function_names *names, Dwarf_Die *parent)
{
	GArray *children = g_hash_table_lookup(names->children, parent->addr);
	Dwarf_Die child;

	if (children)
		return children;
	children = g_array_new(false, false, sizeof(child));
	for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child))
		g_array_append_val(children, child);
	g_hash_table_insert(names->children, parent->addr, children);
	return children;
}

/* Entries have no link to their parent, but each lies between its parent and that one's sibling. */
static bool find_parent(struct mc_function_names *names, Dwarf_Die *die, Dwarf_Die *parent)
{
	if (!dwarf_diecu(die, parent, NULL, NULL))
		return false;
	for (int depth = 0; depth < NESTING_LIMIT; depth++) {
		const GArray *children = children_of(names, parent);
		const Dwarf_Die *child;

		if (!children->len)
			break;
		child = &g_array_index(children, Dwarf_Die, 0);
		for (size_t count = children->len; count > 1; count -= count / 2)
			if (child[count / 2].addr <= die->addr)
				child += count / 2;
		if (child->addr == die->addr)
			return depth > 0;
		*parent = *child;
	}
	return false;
}

static const char *mangled_name(Dwarf_Die *die)
{
	const char *name =
		name_of(die, DW_AT_linkage_name) ?: name_of(die, DW_AT_MIPS_linkage_name);

	return name && mc_symbol_is_mangled(name) ? name : NULL;
}

static bool is_c(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));

	return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static const char *scope_name(Dwarf_Die *scope, const char *member)
{
	const char *name = name_of(scope, DW_AT_name);

	if (dwarf_tag(scope) == DW_TAG_lexical_block)
		return NULL;
	if (name)
		return name;
	if (dwarf_tag(scope) == DW_TAG_namespace)
		return "(anonymous namespace)";
	return g_str_has_prefix(member, "operator()") ? "{lambda}" : "{unnamed type}";
}

/* gcc gives no mangled name to what has internal linkage, such as a template given a lambda. */
static void qualify(struct mc_function_names *names, Dwarf_Die die, GString *text)
{
	for (int depth = 0; depth < NESTING_LIMIT; depth++) {
		Dwarf_Die declaration =
			follow(follow(die, DW_AT_abstract_origin), DW_AT_specification);
		const char *mangled, *name;

		if (!find_parent(names, &declaration, &die))
			return;
		die = follow(die, DW_AT_signature);
		mangled = dwarf_tag(&die) == DW_TAG_subprogram ? mangled_name(&die) : NULL;
		name = mangled ? mc_demangle(names->strings, mangled) : scope_name(&die, text->str);
		if (name)
			g_string_prepend(g_string_prepend(text, "::"), name);
		if (mangled)
			return;
	}
}

/* Compilers also mark lambdas, implicit members and initialisers, which are the user's code. */
static bool is_wrapper(Dwarf_Die *die, const char *name)
{
	Dwarf_Attribute attribute;
	bool artificial = false;

	dwarf_formflag(mc_function_attribute(*die, DW_AT_artificial, &attribute), &artificial);
	return artificial && !strstr(name, "::") && name[0] != '.' &&
	       !g_str_has_prefix(name, "__static_initialization") &&
	       !g_str_has_prefix(name, "__cxx_global");
}

static void describe(struct mc_function_names *names, Dwarf_Die *die, struct mc_function_name *name)
{
	const char *mangled = mangled_name(die);
	const char *plain = name_of(die, DW_AT_name);

	name->text = mangled ? mc_demangle(names->strings, mangled) : NULL;
	name->qualified = name->text && !mc_symbol_is_mangled(name->text);
	if (!name->qualified && plain && *plain) {
		g_autoptr(GString) text = g_string_new(plain);

		if (!is_c(die))
			qualify(names, *die, text);
		name->text = g_string_chunk_insert_const(names->strings, text->str);
		name->qualified = text->len > strlen(plain);
	}
	name->artificial = name->text && is_wrapper(die, name->text);
}

const struct mc_function_name *mc_function_names_get(struct mc_function_names *names,
						     Dwarf_Die *die)
{
	Dwarf_Die origin = follow(*die, DW_AT_abstract_origin);
	struct mc_function_name *name = g_hash_table_lookup(names->functions, origin.addr);

	if (!name) {
		name = g_new0(struct mc_function_name, 1);
		describe(names, &origin, name);
		g_hash_table_insert(names->functions, origin.addr, name);
	}
	return name;
}

/* SPDX-License-Identifier: MIT */
/* What the debug data says of a function, however often it was inlined. */
#ifndef MC_FUNCTION_NAMES_H
#define MC_FUNCTION_NAMES_H

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct mc_function_name {
	/* Interned, or NULL. */
	const char *text;
	/* It has its namespaces and classes. */
	bool qualified;
	bool artificial;
};

struct mc_function_names;

struct mc_function_names *mc_function_names_new(GStringChunk *strings);
void mc_function_names_free(struct mc_function_names *names);

/* `die` is a function or an inlined call. Instances of one function give the same pointer. */
const struct mc_function_name *mc_function_names_get(struct mc_function_names *names,
						     Dwarf_Die *die);

/* dwarf_attr_integrate(), which also reaches into a DWARF 5 supplementary file. */
Dwarf_Attribute *mc_function_attribute(Dwarf_Die die, unsigned int name, Dwarf_Attribute *result);

/* An attribute of the entry itself. */
uint64_t mc_die_number(Dwarf_Die *die, unsigned int name, uint64_t otherwise);

#endif

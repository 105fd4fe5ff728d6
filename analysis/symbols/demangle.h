/* SPDX-License-Identifier: MIT */
#ifndef MC_DEMANGLE_H
#define MC_DEMANGLE_H

#include <glib.h>
#include <stdbool.h>

bool mc_symbol_is_mangled(const char *symbol);

/*
 * A symbol as its source spells it, interned in `strings`: C++ and Rust names are demangled, and
 * return types, symbol versions and the suffixes of clones are left out.
 */
const char *mc_demangle(GStringChunk *strings, const char *symbol);

#endif

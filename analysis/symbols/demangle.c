// SPDX-License-Identifier: MIT
#include "symbols/private.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <libiberty/safe-ctype.h>
#include <string.h>

/* The demangler takes stack in proportion to a name's length, and by itself stops at 1,024. */
#define LONGEST_SYMBOL 16384

/*
 * libiberty is a static library. Its demanglers may be linked into anything, but its table of
 * characters is plain LGPL, so the Rust demangler gets its digits and letters from this one.
 */
const unsigned short _sch_istable[256] = {
	['0' ... '9'] = _sch_isdigit | _sch_isxdigit,
	['A' ... 'F'] = _sch_isupper | _sch_isxdigit,
	['G' ... 'Z'] = _sch_isupper,
	['a' ... 'f'] = _sch_islower | _sch_isxdigit,
	['g' ... 'z'] = _sch_islower,
};

bool mc_symbol_is_mangled(const char *symbol)
{
	return g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R");
}

/* Not every dot starts a suffix: Go and Rust have them inside names. */
static void cut_suffixes(char *symbol)
{
	static const char *const suffixes[] = {
		".cold",  ".constprop.", ".isra.",   ".llvm.",	      ".localalias",
		".part.", ".lto_priv.",	 ".__uniq.", ".specialized.",
	};

	symbol[strcspn(symbol, "@")] = '\0';
	for (char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
		for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
			if (dot > symbol && g_str_has_prefix(dot, suffixes[i]) &&
			    !g_ascii_isalpha(dot[strlen(suffixes[i])])) {
				*dot = '\0';
				return;
			}
		}
	}
}

static void append(const char *piece, size_t size, void *text)
{
	g_string_append_len(text, piece, size);
}

const char *mc_demangle(GStringChunk *strings, const char *symbol)
{
	const int options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP |
			    (strlen(symbol) <= LONGEST_SYMBOL ? DMGL_NO_RECURSE_LIMIT : 0);
	g_autofree char *bare = g_strdup(symbol);
	g_autoptr(GString) text = g_string_new(NULL);

	cut_suffixes(bare);
	if (!mc_symbol_is_mangled(bare))
		return g_string_chunk_insert_const(strings, bare);
	/* Rust goes first: its older names are also valid C++ ones. */
	if (!rust_demangle_callback(bare, 0, append, text) &&
	    !cplus_demangle_v3_callback(bare, options, append, g_string_truncate(text, 0)))
		g_string_assign(text, bare);
	return g_string_chunk_insert_const(strings, text->str);
}

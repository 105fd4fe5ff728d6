// SPDX-License-Identifier: MIT
#include "explain/origin.h"

#include <string.h>

#include "common/names.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; text && *prefixes; prefixes++)
		if (g_str_has_prefix(text, *prefixes))
			return true;
	return false;
}

static bool contains_any(const char *text, const char *const *parts)
{
	for (; text && *parts; parts++)
		if (strstr(text, *parts))
			return true;
	return false;
}

static const char *module_name(const struct mc_frame *frame)
{
	return frame->module && frame->module->path ? mc_file_name(frame->module->path) : NULL;
}

bool mc_frame_is_libc(const struct mc_frame *frame)
{
	return starts_with_any(module_name(frame),
			       LIST("libc.so", "libc-2.", "ld-linux", "ld-2.", "ld.so", "ld64.so",
				    "ld-musl", "libpthread", "libdl.so", "librt.so", "libm.so",
				    "libnss_", "libresolv.so", "[vdso]", "linux-vdso"));
}

static bool is_runtime_library(const struct mc_frame *frame)
{
	return mc_frame_is_libc(frame) ||
	       starts_with_any(module_name(frame),
			       LIST("libstdc++.", "libc++.", "libc++abi.", "libgcc_s.", "libgomp.",
				    "libjemalloc.", "libtcmalloc", "libmimalloc", "liblttng-ust"));
}

/* The trait of Rust's "<Type as Trait>::f", or NULL. */
static const char *trait_in(const char *name)
{
	for (int depth = *name == '<'; depth && *++name;) {
		if (depth == 1 && g_str_has_prefix(name, " as "))
			return name + strlen(" as ");
		depth += (*name == '<') - (*name == '>' && name[-1] != '-');
	}
	return NULL;
}

/* A trait's function is the user's if either the trait or the type is. */
static bool is_rust_library(const char *name)
{
	const char *const *crates = LIST("core::", "alloc::", "std::", "hashbrown::", "__rust");
	const char *trait = trait_in(name);

	if (mc_has_parameters(name) || (trait && !starts_with_any(trait, crates)))
		return false;
	return starts_with_any(name + strspn(name, "<&"), crates) ||
	       (trait && !memchr(name, ':', trait - name));
}

/* Templates and inline functions are compiled into the user's own modules. */
static bool is_runtime_source(const struct mc_frame *frame)
{
	g_autofree char *name = NULL;

	/* The file decides where it is known: users specialise templates of std too. */
	if (frame->file)
		return contains_any(frame->file,
				    LIST("/include/c++/", "/libstdc++-v3/", "/libcxx/",
					 "-linux-gnu/c++/", "/include/bits/", "-linux-gnu/bits/",
					 "/rustc/", "/usr/src/rustc-", "/rust/deps/", "/hashbrown-",
					 "library/core/src/", "library/alloc/src/",
					 "library/std/src/"));
	if (!frame->function)
		return false;
	name = mc_short_function(frame->function);
	return is_rust_library(frame->function) ||
	       starts_with_any(name, LIST("std::", "__gnu_cxx::", "__cxxabiv1::", "operator new"));
}

enum mc_origin mc_frame_origin(const struct mc_frame *frame)
{
	const char *path = frame->module ? frame->module->path : NULL;

	if (!path || mc_frame_is_kernel(frame) || is_runtime_library(frame) ||
	    is_runtime_source(frame) || !g_strcmp0(frame->function, "_start") ||
	    !g_strcmp0(frame->function, "__start"))
		return MC_ORIGIN_RUNTIME;
	if (starts_with_any(path, LIST("/lib/", "/lib32/", "/lib64/", "/bin/", "/sbin/")) ||
	    starts_with_any(path, LIST("/usr/lib", "/usr/bin/", "/usr/sbin/")) ||
	    starts_with_any(frame->file, LIST("/usr/include/")))
		return MC_ORIGIN_SYSTEM;
	return MC_ORIGIN_USER;
}

const char *mc_public_name(const struct mc_frame *frame)
{
	static const char *const prefixes[] = { "GI_", "libc_", "IO_", "new_" };
	/* Versions of a function, and what its tail call leaves on the stack. */
	static const char *const aliases[][2] = {
		{ "pthread_create", "pthread_create" },
		{ "pthread_clockjoin_ex", "pthread_join" },
		{ "fopen_internal", "fopen" },
	};
	const char *name = frame->function;

	if (!name || !mc_frame_is_libc(frame))
		return name;
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		name += strspn(name, "_");
		if (g_str_has_prefix(name, prefixes[i]))
			name += strlen(prefixes[i]);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
		if (g_str_has_prefix(name, aliases[i][0]))
			return aliases[i][1];
	return name;
}

const struct mc_frame *mc_runtime_entry(const struct mc_stack *stack)
{
	const struct mc_frame *entry = NULL;

	for (uint32_t i = 0; i < stack->depth; i++) {
		if (mc_frame_origin(stack->frames[i]) != MC_ORIGIN_RUNTIME)
			break;
		entry = stack->frames[i];
	}
	return entry;
}

bool mc_frame_matches(const struct mc_frame *frame, const GRegex *regex)
{
	/* So that ^ and $ work on a name as the report shows it. */
	g_auto(GStrv) shown = mc_short_functions(frame->function ?: "");
	const char *names[] = { frame->function, frame->file ? mc_file_name(frame->file) : NULL,
				module_name(frame) };

	for (char **name = shown; *name; name++)
		if (g_regex_match(regex, *name, 0, NULL))
			return true;
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (names[i] && g_regex_match(regex, names[i], 0, NULL))
			return true;
	/* A folder counts only if the pattern asks for one, or "test" would match all of ~/test. */
	if (!strchr(g_regex_get_pattern(regex), '/'))
		return false;
	return (frame->file && g_regex_match(regex, frame->file, 0, NULL)) ||
	       (module_name(frame) && g_regex_match(regex, frame->module->path, 0, NULL));
}

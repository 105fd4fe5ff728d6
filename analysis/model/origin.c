// SPDX-License-Identifier: MIT
#include "model/private.h"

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

void mc_classify_module(struct mc_module *module)
{
	const char *name = mc_file_name(module->path);

	module->libc = starts_with_any(name, LIST("libc.so", "libc-2.", "ld-linux", "ld-2.",
						  "ld.so", "ld64.so", "ld-musl", "libpthread",
						  "libdl.so", "librt.so", "libm.so", "libnss_",
						  "libresolv.so", "[vdso]", "linux-vdso"));
	if (module->libc || module->kernel ||
	    starts_with_any(name,
			    LIST("libstdc++.", "libc++.", "libc++abi.", "libgcc_s.", "libgomp.",
				 "libjemalloc.", "libtcmalloc", "libmimalloc", "liblttng-ust")))
		module->origin = MC_ORIGIN_RUNTIME;
	else if (starts_with_any(module->path,
				 LIST("/lib/", "/lib32/", "/lib64/", "/bin/", "/sbin/", "/usr/lib",
				      "/usr/bin/", "/usr/sbin/")))
		module->origin = MC_ORIGIN_SYSTEM;
	else
		module->origin = MC_ORIGIN_USER;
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
	const char *const *scopes = LIST("std::", "__gnu_cxx::", "__cxxabiv1::", "operator new");
	g_autofree char *name = NULL;

	/* The file decides where it is known: users specialise templates of std too. */
	if (frame->file)
		return mc_contains_any(frame->file,
				       LIST("/include/c++/", "/libstdc++-v3/", "/libcxx/",
					    "-linux-gnu/c++/", "/include/bits/", "-linux-gnu/bits/",
					    "/rustc/", "/usr/src/rustc-", "/rust/deps/",
					    "/hashbrown-", "library/core/src/",
					    "library/alloc/src/", "library/std/src/"));
	if (mc_contains_any(frame->function, scopes))
		name = mc_short_function(frame->function);
	return starts_with_any(name, scopes) ||
	       (frame->function && is_rust_library(frame->function));
}

void mc_classify_frame(struct mc_frame *frame)
{
	if (!frame->module || frame->module->origin == MC_ORIGIN_RUNTIME ||
	    is_runtime_source(frame) || !g_strcmp0(frame->function, "_start") ||
	    !g_strcmp0(frame->function, "__start"))
		frame->origin = MC_ORIGIN_RUNTIME;
	else if (starts_with_any(frame->file, LIST("/usr/include/")))
		frame->origin = MC_ORIGIN_SYSTEM;
	else
		frame->origin = frame->module->origin;
}

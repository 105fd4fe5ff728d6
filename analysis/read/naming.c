// SPDX-License-Identifier: MIT
#include "read/naming.h"

#include <string.h>

#include "common/hash.h"
#include "symbols/symbols.h"

#define RECENT_SITES 8192

struct named_site {
	struct mc_site site; /* first, as the key of the table */
	size_t count;
	const struct mc_frame *frames[];
};

struct mc_namer {
	struct mc_profile *profile;
	struct mc_symbolizer *symbolizer;
	GHashTable *binaries; /* by module */
	GHashTable *sites;
	/* A profile has millions of frames but few sites, so most are found here. */
	const struct named_site *recent[RECENT_SITES];
	const struct mc_frame **frames; /* the stack being put together */
	size_t room;
};

static guint hash_site(const void *key)
{
	const struct mc_site *site = key;

	return mc_hash((uintptr_t)site->module << 16, site->offset);
}

static gboolean same_site(const void *left, const void *right)
{
	const struct mc_site *a = left, *b = right;

	return a->module == b->module && a->offset == b->offset;
}

struct mc_namer *mc_namer_new(struct mc_profile *profile, const struct mc_options *options)
{
	struct mc_symbolizer_options where = { .sysroot = options->sysroot,
					       .debug_path = options->debug_path };
	struct mc_namer *namer = g_new0(struct mc_namer, 1);

	namer->profile = profile;
	namer->symbolizer = mc_symbolizer_new(&where);
	namer->binaries = g_hash_table_new(NULL, NULL);
	namer->sites = g_hash_table_new_full(hash_site, same_site, g_free, NULL);
	return namer;
}

void mc_namer_free(struct mc_namer *namer)
{
	g_hash_table_unref(namer->sites);
	g_hash_table_unref(namer->binaries);
	mc_symbolizer_free(namer->symbolizer);
	g_free(namer->frames);
	g_free(namer);
}

void mc_namer_add_trace(struct mc_namer *namer, const char *folder)
{
	mc_symbolizer_add_trace(namer->symbolizer, folder);
}

void mc_namer_warn(struct mc_namer *namer)
{
	const GPtrArray *warnings = mc_symbolizer_warnings(namer->symbolizer);

	for (unsigned int i = 0; i < warnings->len; i++)
		mc_profile_warn(namer->profile, "missing-symbols", false, "%s",
				(const char *)warnings->pdata[i]);
}

/* Hosts keep one build in different places. Take one that this machine has too. */
static const char *likeliest_path(const struct mc_module *module)
{
	if (!module->other_paths || g_file_test(module->path, G_FILE_TEST_IS_REGULAR))
		return module->path;
	for (const GSList *link = module->other_paths; link; link = link->next) {
		if (g_file_test(link->data, G_FILE_TEST_IS_REGULAR))
			return link->data;
	}
	return module->path;
}

struct mc_binary *mc_namer_binary(struct mc_namer *namer, const struct mc_module *module)
{
	struct mc_binary *binary = g_hash_table_lookup(namer->binaries, module);
	const char *hex = module->build_id ?: "";
	uint8_t build_id[UINT8_MAX];
	struct mc_module_identity identity = {
		.build_id = build_id,
		.file_size = module->file_size,
		.file_mtime_ns = module->file_mtime_ns,
	};

	if (binary)
		return binary;
	identity.path = likeliest_path(module);
	for (; hex[0] && hex[1] && identity.build_id_size < sizeof(build_id); hex += 2)
		build_id[identity.build_id_size++] =
			g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]);
	binary = mc_symbolizer_binary(namer->symbolizer, &identity);
	g_hash_table_insert(namer->binaries, (void *)module, binary);
	return binary;
}

/* Code of ours that is linked into the program. LTO loses the mark on a header's wrapper. */
static bool is_ours(const struct mc_source_frame *frame)
{
	return (frame->inlined && frame->file && strstr(frame->file, "memcaller/inline/")) ||
	       (frame->function && g_str_has_prefix(frame->function, "memcaller_wrap_"));
}

static struct named_site *name_site(struct mc_namer *namer, const struct mc_site *site)
{
	static const struct mc_source_frame unknown;
	const struct mc_source_frame *found = &unknown;
	struct named_site *named;
	size_t count = 1;

	if (site->module && site->module->own)
		count = 0;
	else if (site->module && !site->module->kernel)
		count = mc_binary_lookup(mc_namer_binary(namer, site->module), site->offset,
					 &found);
	named = g_malloc0(sizeof(*named) + count * sizeof(void *));
	named->site = *site;
	for (size_t i = 0; i < count; i++) {
		struct mc_frame frame = { .function = found[i].function,
					  .file = found[i].file,
					  .line = found[i].line,
					  .inlined = found[i].inlined,
					  .module = site->module,
					  .offset = site->offset };

		if (!found[i].artificial && !is_ours(&found[i]))
			named->frames[named->count++] = mc_profile_frame(namer->profile, &frame);
	}
	g_hash_table_add(namer->sites, named);
	return named;
}

struct mc_stack mc_namer_stack(struct mc_namer *namer, const struct mc_site *sites, size_t count,
			       enum memcaller_stack_end end)
{
	size_t depth = 0;

	for (const struct mc_site *site = sites; site < sites + count; site++) {
		const struct named_site **recent = &namer->recent[hash_site(site) % RECENT_SITES];

		if (!*recent || !same_site(*recent, site))
			*recent = g_hash_table_lookup(namer->sites, site) ?: name_site(namer, site);
		if (depth + (*recent)->count > namer->room) {
			namer->room = 2 * (depth + (*recent)->count);
			namer->frames = g_realloc_n(namer->frames, namer->room, sizeof(void *));
		}
		for (size_t i = 0; i < (*recent)->count; i++)
			namer->frames[depth++] = (*recent)->frames[i];
	}
	return (struct mc_stack){ mc_profile_descend(namer->profile, 0, namer->frames, depth),
				  end };
}

// SPDX-License-Identifier: MIT
#include "symbols/naming.h"

#include <string.h>

#include "base/log.h"
#include "common/hash.h"

struct named_site {
	struct mc_site site; /* first, as the key of the table */
	size_t count;
	const struct mc_frame *frames[];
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
	struct mc_namer *namer = g_new(struct mc_namer, 1);

	namer->profile = profile;
	namer->symbolizer = mc_symbolizer_new(options);
	namer->sites = g_hash_table_new_full(hash_site, same_site, g_free, NULL);
	return namer;
}

void mc_namer_free(struct mc_namer *namer)
{
	g_hash_table_unref(namer->sites);
	mc_symbolizer_free(namer->symbolizer);
	g_free(namer);
}

/* Code of ours that is linked into the program. LTO loses the mark on a header's wrapper. */
static bool is_ours(const struct mc_source_frame *frame)
{
	return (frame->inlined && frame->file && strstr(frame->file, "memcaller/inline/")) ||
	       (frame->function && g_str_has_prefix(frame->function, "memcaller_wrap_"));
}

static struct named_site *name_site(struct mc_namer *namer, struct mc_site site)
{
	static const struct mc_source_frame unknown;
	const struct mc_source_frame *found = &unknown;
	struct named_site *named;
	size_t count = 1;

	if (site.module && site.module->own)
		count = 0;
	else if (site.module && !site.module->kernel)
		count = mc_binary_lookup(mc_symbolizer_binary(namer->symbolizer, site.module),
					 site.offset, &found);
	named = g_malloc0(sizeof(*named) + count * sizeof(void *));
	named->site = site;
	for (size_t i = 0; i < count; i++) {
		bool kept = !found[i].artificial && !is_ours(&found[i]);
		struct mc_frame frame = { .function = found[i].function,
					  .file = found[i].file,
					  .line = found[i].line,
					  .inlined = found[i].inlined,
					  .module = site.module,
					  .offset = site.offset };

		if (site.module)
			mc_log("%s+%#llx is %s at %s:%u%s%s", site.module->path,
			       (unsigned long long)site.offset, frame.function ?: "in no function",
			       frame.file ?: "?", frame.line, frame.inlined ? ", inlined" : "",
			       kept ? "" : ", and dropped as a wrapper");
		if (kept)
			named->frames[named->count++] = mc_profile_frame(namer->profile, &frame);
	}
	g_hash_table_add(namer->sites, named);
	return named;
}

size_t mc_namer_frames(struct mc_namer *namer, struct mc_site site,
		       const struct mc_frame *const **frames)
{
	const struct named_site *named =
		g_hash_table_lookup(namer->sites, &site) ?: name_site(namer, site);

	*frames = named->frames;
	return named->count;
}

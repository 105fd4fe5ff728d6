// SPDX-License-Identifier: MIT
#include "symbols/private.h"

#include <inttypes.h>

#include "model/gzip.h"

#define FIRST_LINE "memcaller names 1\n"
#define INLINED 1
#define ARTIFICIAL 2

enum field {
	ADDRESS,
	FLAGS,
	LINE,
	FUNCTION,
	SOURCE_FILE,
	FIELD_COUNT
};

static int compare_addresses(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	return MC_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

GTree *mc_bundled_names_new(void)
{
	return g_tree_new_full(compare_addresses, NULL, g_free, (GDestroyNotify)g_array_unref);
}

unsigned int mc_frames_detail(const GArray *frames)
{
	unsigned int detail = 0;

	if (!frames)
		return 0;
	mc_for_each_item(const struct mc_source_frame, frame, frames)
		detail += !!frame->function + !!frame->file;
	return detail;
}

void mc_bundled_names_add(GTree *names, uint64_t address, const GArray *frames)
{
	const GArray *known = g_tree_lookup(names, &address);

	if (!known || mc_frames_detail(frames) > mc_frames_detail(known))
		g_tree_insert(names, g_memdup2(&address, sizeof(address)),
			      g_array_copy((GArray *)frames));
}

static const char *parse_text(GStringChunk *strings, const char *escaped)
{
	g_autofree char *text = g_strcompress(escaped);

	return *text ? g_string_chunk_insert_const(strings, text) : NULL;
}

static void parse(GTree *names, GStringChunk *strings, char *text)
{
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct mc_source_frame));

	for (char *line; (line = strsep(&text, "\n"));) {
		struct mc_source_frame frame;
		char *fields[FIELD_COUNT];
		uint64_t flags;

		for (size_t i = 0; i < FIELD_COUNT; i++)
			fields[i] = strsep(&line, "\t");
		if (!fields[FIELD_COUNT - 1])
			continue;
		flags = g_ascii_strtoull(fields[FLAGS], NULL, 10);
		frame = (struct mc_source_frame){
			.function = parse_text(strings, fields[FUNCTION]),
			.file = parse_text(strings, fields[SOURCE_FILE]),
			.line = g_ascii_strtoull(fields[LINE], NULL, 10),
			.inlined = flags & INLINED,
			.artificial = flags & ARTIFICIAL,
		};
		g_array_append_val(frames, frame);
		if (frame.inlined)
			continue;
		mc_bundled_names_add(names, g_ascii_strtoull(fields[ADDRESS], NULL, 16), frames);
		g_array_set_size(frames, 0);
	}
}

bool mc_bundled_names_read(GTree *names, GStringChunk *strings, const char *path, GError **error)
{
	g_autofree char *packed = NULL, *text = NULL;
	size_t size;

	if (!g_file_get_contents(path, &packed, &size, error))
		return false;
	text = mc_gunzip(packed, size);
	if (!text || !g_str_has_prefix(text, FIRST_LINE))
		return mc_fail(error, "%s is damaged, or from a later memcaller", path);
	parse(names, strings, text + strlen(FIRST_LINE));
	return true;
}

static gboolean format_frames(void *key, void *value, void *text)
{
	const GArray *frames = value;

	mc_for_each_item(const struct mc_source_frame, frame, frames) {
		g_autofree char *function = g_strescape(frame->function ?: "", NULL);
		g_autofree char *file = g_strescape(frame->file ?: "", NULL);

		g_string_append_printf(text, "%" PRIx64 "\t%d\t%u\t%s\t%s\n", *(uint64_t *)key,
				       frame->inlined * INLINED | frame->artificial * ARTIFICIAL,
				       frame->line, function, file);
	}
	return false;
}

bool mc_bundled_names_write(GTree *names, const char *path, GError **error)
{
	g_autoptr(GString) text = g_string_new(FIRST_LINE);
	g_autoptr(GByteArray) packed = NULL;

	g_tree_foreach(names, format_frames, text);
	packed = mc_gzip(text->str, text->len);
	return g_file_set_contents(path, (const char *)packed->data, packed->len, error);
}

// SPDX-License-Identifier: MIT
#include "symbols/bundle.h"

#include <inttypes.h>

#include "common/error.h"
#include "model/gzip.h"

#define FIRST_LINE "memcaller names 1\n"

enum flag {
	INLINED = 1,
	ARTIFICIAL = 2
};
enum field {
	ADDRESS,
	FLAGS,
	LINE,
	FUNCTION,
	SOURCE_FILE,
	FIELD_COUNT
};

struct mc_bundled_names {
	GStringChunk *strings;
	/* A GArray of frames for each address. */
	GTree *addresses;
};

static int compare_addresses(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	const uint64_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

struct mc_bundled_names *mc_bundled_names_new(GStringChunk *strings)
{
	struct mc_bundled_names *names = g_new(struct mc_bundled_names, 1);

	names->strings = strings;
	names->addresses =
		g_tree_new_full(compare_addresses, NULL, g_free, (GDestroyNotify)g_array_unref);
	return names;
}

void mc_bundled_names_free(struct mc_bundled_names *names)
{
	if (!names)
		return;
	g_tree_unref(names->addresses);
	g_free(names);
}

unsigned int mc_frames_detail(const GArray *frames)
{
	unsigned int detail = 0;

	for (size_t i = 0; frames && i < frames->len; i++) {
		const struct mc_source_frame *frame =
			&g_array_index(frames, struct mc_source_frame, i);

		detail += !!frame->function + !!frame->file;
	}
	return detail;
}

const GArray *mc_bundled_names_find(const struct mc_bundled_names *names, uint64_t address)
{
	return g_tree_lookup(names->addresses, &address);
}

void mc_bundled_names_add(struct mc_bundled_names *names, uint64_t address, const GArray *frames)
{
	const GArray *known = mc_bundled_names_find(names, address);

	if (!known || mc_frames_detail(frames) > mc_frames_detail(known))
		g_tree_insert(names->addresses, g_memdup2(&address, sizeof(address)),
			      g_array_copy((GArray *)frames));
}

static const char *parse_text(struct mc_bundled_names *names, const char *escaped)
{
	g_autofree char *text = g_strcompress(escaped);

	return *text ? g_string_chunk_insert_const(names->strings, text) : NULL;
}

static void parse(struct mc_bundled_names *names, char *text)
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
			.function = parse_text(names, fields[FUNCTION]),
			.file = parse_text(names, fields[SOURCE_FILE]),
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

bool mc_bundled_names_read(struct mc_bundled_names *names, const char *path, GError **error)
{
	g_autofree char *packed = NULL, *text = NULL;
	size_t size;

	if (!g_file_get_contents(path, &packed, &size, error))
		return false;
	text = mc_gunzip(packed, size);
	if (!text || !g_str_has_prefix(text, FIRST_LINE)) {
		mc_fail(error, "%s is damaged, or from a later memcaller", path);
		return false;
	}
	parse(names, text + strlen(FIRST_LINE));
	return true;
}

static gboolean format_frames(void *key, void *value, void *text)
{
	const GArray *frames = value;

	for (size_t i = 0; i < frames->len; i++) {
		const struct mc_source_frame *frame =
			&g_array_index(frames, struct mc_source_frame, i);
		g_autofree char *function = g_strescape(frame->function ?: "", NULL);
		g_autofree char *file = g_strescape(frame->file ?: "", NULL);

		g_string_append_printf(text, "%" PRIx64 "\t%d\t%u\t%s\t%s\n", *(uint64_t *)key,
				       frame->inlined * INLINED | frame->artificial * ARTIFICIAL,
				       frame->line, function, file);
	}
	return false;
}

bool mc_bundled_names_write(const struct mc_bundled_names *names, const char *path, GError **error)
{
	g_autoptr(GString) text = g_string_new(FIRST_LINE);
	g_autoptr(GByteArray) packed = NULL;

	g_tree_foreach(names->addresses, format_frames, text);
	packed = mc_gzip(text->str, text->len);
	return g_file_set_contents(path, (const char *)packed->data, packed->len, error);
}

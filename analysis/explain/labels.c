// SPDX-License-Identifier: MIT
#include "explain/labels.h"

#include <inttypes.h>
#include <string.h>

#include "common/names.h"

#define LONGEST_ROUTE 44
#define LONGEST_MODULE 24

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

bool mc_frame_matches(const struct mc_frame *frame, const GRegex *regex)
{
	/* So that ^ and $ work on a name as the report shows it. */
	g_auto(GStrv) shown = mc_short_functions(frame->function ?: "");
	const char *names[] = { frame->function, frame->file ? mc_file_name(frame->file) : NULL,
				frame->module ? mc_file_name(frame->module->path) : NULL };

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
	       (frame->module && g_regex_match(regex, frame->module->path, 0, NULL));
}

/* A Python extension's file, for one, names a whole platform. */
static char *site_name(const char *module, uint64_t offset)
{
	size_t stem = strcspn(module, ".");

	if (strlen(module) > LONGEST_MODULE && g_str_has_suffix(module, ".so") &&
	    strcmp(module + stem, ".so") != 0)
		return g_strdup_printf("%.*s.*.so+0x%" PRIx64, (int)stem, module, offset);
	return g_strdup_printf("%s+0x%" PRIx64, module, offset);
}

char *mc_frame_name(const struct mc_frame *frame, bool full)
{
	if (frame->function)
		return full ? g_strdup(frame->function) : mc_short_function(mc_public_name(frame));
	if (frame->module && frame->module->path)
		return site_name(mc_file_name(frame->module->path), frame->offset);
	return g_strdup_printf("0x%" PRIx64, frame->offset);
}

char *mc_frame_place(const struct mc_frame *frame)
{
	/* A line of libc would pass for one of the user's. */
	if (frame->file && frame->line && !mc_frame_is_libc(frame))
		return g_strdup_printf("%s:%u", mc_file_name(frame->file), frame->line);
	/* A name in brackets is no function, but says why there is none. */
	if (frame->function && frame->function[0] != '[' && frame->module && frame->module->path)
		return g_strdup(mc_file_name(frame->module->path));
	return g_strdup("");
}

/* Takes the place. */
static char *label_of(const struct mc_frame *frame, char *place)
{
	g_autofree char *name = frame ? mc_frame_name(frame, false) : g_strdup("unknown code");
	char *label = place && *place ? g_strdup_printf("%s (%s)", name, place) : g_strdup(name);

	g_free(place);
	return label;
}

char *mc_frame_label(const struct mc_frame *frame)
{
	return label_of(frame, frame ? mc_frame_place(frame) : NULL);
}

const struct mc_frame *mc_frame_at(const struct mc_profile *profile, struct mc_stack stack,
				   uint32_t chosen)
{
	mc_for_each_node(node, profile, chosen ? 0 : stack.node) {
		const struct mc_frame *frame = mc_node_frame(profile, node);

		if (frame->function && !mc_frame_is_kernel(frame))
			return frame;
	}
	return mc_node_frame(profile, chosen ?: stack.node);
}

char *mc_stack_place(const struct mc_profile *profile, struct mc_stack stack, uint32_t chosen)
{
	const struct mc_frame *frame = mc_frame_at(profile, stack, chosen);

	if (frame && (frame->function || frame->file))
		return mc_frame_place(frame);
	mc_for_each_node(node, profile, chosen ?: stack.node) {
		g_autofree char *name = NULL;

		frame = mc_node_frame(profile, node);
		if (!frame->function || frame->origin == MC_ORIGIN_RUNTIME)
			continue;
		name = mc_frame_name(frame, false);
		return g_strconcat("under ", name, NULL);
	}
	return g_strdup("");
}

char *mc_stack_label(const struct mc_profile *profile, struct mc_stack stack, uint32_t chosen)
{
	return label_of(mc_frame_at(profile, stack, chosen),
			mc_stack_place(profile, stack, chosen));
}

/* What the runtime was doing with none of the user's code on the stack, or NULL. */
static const char *occasion_of(const struct mc_profile *profile, struct mc_stack stack)
{
	const struct mc_frame *last = NULL;

	mc_for_each_node(node, profile, stack.node) {
		const char *name = mc_public_name(last = mc_node_frame(profile, node));

		if (!g_strcmp0(name, "exit"))
			return "(process exit)";
		if (!g_strcmp0(name, "start_thread") || !g_strcmp0(name, "clone3"))
			return "(thread start or end)";
	}
	if (last && mc_frame_is_libc(last) &&
	    g_str_has_prefix(mc_file_name(last->module->path), "ld"))
		return "(program start-up)";
	return NULL;
}

char *mc_caller_name(const struct mc_profile *profile, const struct mc_row *row, bool full)
{
	if (!row->stack.node)
		return g_strdup(row->tags->overflow ? "(no room for the stack)" : "(no stack)");
	if (!row->blame && row->kind < MEMCALLER_KIND_KERNEL && occasion_of(profile, row->stack))
		return g_strdup(occasion_of(profile, row->stack));
	return mc_frame_name(mc_row_caller(profile, row), full);
}

char *mc_caller_place(const struct mc_profile *profile, const struct mc_row *row, bool with_line)
{
	const struct mc_frame *caller = mc_row_caller(profile, row);
	char *place = mc_stack_place(profile, row->stack, row->caller);

	if (!with_line && caller && caller->file && caller->line && strrchr(place, ':'))
		*strrchr(place, ':') = '\0';
	return place;
}

static void add_step(GPtrArray *steps, char *name)
{
	if (steps->len && !strcmp(steps->pdata[steps->len - 1], name))
		g_free(name);
	else
		g_ptr_array_add(steps, name);
}

/* The helpers, then the one function by which they entered a library. */
static void add_frames(GPtrArray *steps, const struct mc_profile *profile, const struct mc_row *row)
{
	const struct mc_frame *site =
		row->inside ? mc_node_frame(profile, row->inside->stack.node) : NULL;
	g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(uint32_t));

	for (uint32_t node = row->stack.node; row->caller && node != row->caller;
	     node = mc_node_parent(profile, node))
		g_array_append_val(nodes, node);
	for (unsigned int i = nodes->len; i--;) {
		uint32_t node = g_array_index(nodes, uint32_t, i);
		const struct mc_frame *frame = mc_node_frame(profile, node);

		/* The op names a traced call better than the routine that libc chose for it. */
		if (mc_frame_is_kernel(frame) ||
		    mc_node_frame(profile, mc_node_parent(profile, node)) == site)
			return;
		if (frame->function || (node == row->blame && !steps->len))
			add_step(steps, mc_frame_name(frame, false));
		/* The further in a node is, the higher its id. */
		if (node > row->blame)
			return;
	}
}

/* Its ends matter most: what the caller called, and what came of it. */
static void shorten(GPtrArray *steps)
{
	unsigned int whole = steps->len;
	size_t length = 0;

	for (unsigned int i = 0; i < steps->len; i++)
		length += strlen(steps->pdata[i]) + strlen(" > ");
	while (length > LONGEST_ROUTE && steps->len > 3) {
		length -= strlen(steps->pdata[1]) + strlen(" > ");
		g_ptr_array_remove_index(steps, 1);
	}
	if (steps->len < whole)
		g_ptr_array_insert(steps, 1, g_strdup(".."));
}

char *mc_row_route(const struct mc_profile *profile, const struct mc_row *row)
{
	g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(g_free);

	add_frames(steps, profile, row);
	if (row->inside)
		add_step(steps, g_strdup(row->inside->tags->op ?: "?"));
	if (row->kind < MEMCALLER_KIND_FAULT)
		add_step(steps, g_strdup(row->tags->op ?: "?"));
	shorten(steps);
	g_ptr_array_add(steps, NULL);
	return g_strjoinv(" > ", (char **)steps->pdata);
}

// SPDX-License-Identifier: MIT
#include "explain/labels.h"

#include <inttypes.h>
#include <string.h>

#include "common/names.h"

#define LONGEST_ROUTE 44
#define LONGEST_MODULE 24

const char *mc_label_take(char *text)
{
	g_autofree char *taken = text;

	return g_intern_string(taken);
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

const char *mc_frame_name(const struct mc_frame *frame, bool full)
{
	const char *module = frame->module ? mc_file_name(frame->module->path) : NULL;
	int stem = module ? strcspn(module, ".") : 0;

	if (frame->function)
		return full ? frame->function
			    : mc_label_take(mc_short_function(mc_public_name(frame)));
	if (!module)
		return mc_label("0x%" PRIx64, frame->offset);
	/* A Python extension's file, for one, names a whole platform. */
	if (strlen(module) > LONGEST_MODULE && g_str_has_suffix(module, ".so") &&
	    strcmp(module + stem, ".so") != 0)
		return mc_label("%.*s.*.so+0x%" PRIx64, stem, module, frame->offset);
	return mc_label("%s+0x%" PRIx64, module, frame->offset);
}

const char *mc_frame_place(const struct mc_frame *frame, bool with_line)
{
	/* A line of libc would pass for one of the user's. */
	if (frame->file && frame->line && !mc_frame_is_libc(frame))
		return with_line ? mc_label("%s:%u", mc_file_name(frame->file), frame->line)
				 : mc_file_name(frame->file);
	/* A name in brackets is no function, but says why there is none. */
	if (frame->function && frame->function[0] != '[' && frame->module)
		return mc_file_name(frame->module->path);
	return "";
}

static const char *label_of(const struct mc_frame *frame, const char *place)
{
	const char *name = frame ? mc_frame_name(frame, false) : "unknown code";

	return *place ? mc_label("%s (%s)", name, place) : g_intern_string(name);
}

const char *mc_frame_label(const struct mc_frame *frame)
{
	return label_of(frame, frame ? mc_frame_place(frame, true) : "");
}

/* Where no node was chosen, the innermost function that has a name and isn't the kernel's. */
static const struct mc_frame *frame_of(const struct mc_row *row, uint32_t stack, uint32_t chosen)
{
	mc_for_each_node(node, row->tags->profile, chosen ? 0 : stack)
		if (mc_row_frame(row, node)->function &&
		    !mc_frame_is_kernel(mc_row_frame(row, node)))
			return mc_row_frame(row, node);
	return mc_row_frame(row, chosen ?: stack);
}

const struct mc_frame *mc_row_caller(const struct mc_row *row)
{
	return frame_of(row, row->stack.node, row->caller);
}

const struct mc_frame *mc_row_owner(const struct mc_row *row)
{
	return frame_of(row, row->owner.node, row->owner_caller);
}

static const char *place_of(const struct mc_row *row, uint32_t stack, uint32_t chosen,
			    bool with_line)
{
	const struct mc_frame *frame = frame_of(row, stack, chosen);

	if (frame && (frame->function || frame->file))
		return mc_frame_place(frame, with_line);
	mc_for_each_node(node, row->tags->profile, chosen ?: stack) {
		frame = mc_row_frame(row, node);
		if (frame->function && frame->origin != MC_ORIGIN_RUNTIME)
			return mc_label("under %s", mc_frame_name(frame, false));
	}
	return "";
}

const char *mc_caller_place(const struct mc_row *row, bool with_line)
{
	return place_of(row, row->stack.node, row->caller, with_line);
}

const char *mc_row_label(const struct mc_row *row, bool owner)
{
	if (owner)
		return label_of(mc_row_owner(row),
				place_of(row, row->owner.node, row->owner_caller, true));
	return label_of(mc_row_caller(row), mc_caller_place(row, true));
}

/* What the runtime was doing with none of the user's code on the stack, or NULL. */
static const char *occasion_of(const struct mc_row *row)
{
	const struct mc_frame *last = NULL;

	mc_for_each_node(node, row->tags->profile, row->stack.node) {
		const char *name = mc_public_name(last = mc_row_frame(row, node));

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

const char *mc_caller_name(const struct mc_row *row, bool full)
{
	if (!row->stack.node)
		return row->tags->overflow ? "(no room for the stack)" : "(no stack)";
	if (!row->blame && row->kind < MEMCALLER_KIND_KERNEL && occasion_of(row))
		return occasion_of(row);
	return mc_frame_name(mc_row_caller(row), full);
}

static void add_step(GPtrArray *steps, const char *name)
{
	if (!steps->len || strcmp(steps->pdata[steps->len - 1], name) != 0)
		g_ptr_array_add(steps, (void *)name);
}

/*
 * Adds the frames from below the caller in to this node: the helpers, then the one function by
 * which they entered a library. Returns whether the next one is wanted too.
 */
static bool add_frames(GPtrArray *steps, const struct mc_row *row, uint32_t node)
{
	uint32_t parent = mc_node_parent(row->tags->profile, node);
	const struct mc_frame *frame = mc_row_frame(row, node);

	if (node == row->caller)
		return true;
	/* The op names a traced call better than the routine that libc chose for it. */
	if (!add_frames(steps, row, parent) || mc_frame_is_kernel(frame) ||
	    (row->inside &&
	     mc_row_frame(row, parent) == mc_row_frame(row, row->inside->stack.node)))
		return false;
	if (frame->function || (node == row->blame && !steps->len))
		add_step(steps, mc_frame_name(frame, false));
	return parent != row->blame;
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
		g_ptr_array_insert(steps, 1, "..");
}

const char *mc_row_route(const struct mc_row *row)
{
	g_autoptr(GPtrArray) steps = g_ptr_array_new();

	if (row->caller)
		add_frames(steps, row, row->stack.node);
	if (row->inside)
		add_step(steps, row->inside->tags->op ?: "?");
	if (row->kind < MEMCALLER_KIND_FAULT)
		add_step(steps, row->tags->op ?: "?");
	shorten(steps);
	g_ptr_array_add(steps, NULL);
	return mc_label_take(g_strjoinv(" > ", (char **)steps->pdata));
}

// SPDX-License-Identifier: MIT
#include "explain/labels.h"

#include <inttypes.h>
#include <string.h>

#include "explain/origin.h"
#include "common/names.h"

#define LONGEST_ROUTE 44
#define LONGEST_MODULE 24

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

const struct mc_frame *mc_frame_at(const struct mc_stack *stack, int32_t position)
{
	if (position >= 0)
		return stack->frames[position];
	for (uint32_t i = 0; i < stack->depth; i++)
		if (stack->frames[i]->function && !mc_frame_is_kernel(stack->frames[i]))
			return stack->frames[i];
	return stack->depth ? stack->frames[0] : NULL;
}

char *mc_stack_place(const struct mc_stack *stack, int32_t position)
{
	const struct mc_frame *frame = mc_frame_at(stack, position);

	if (frame && (frame->function || frame->file))
		return mc_frame_place(frame);
	for (uint32_t i = position + 1; i < stack->depth; i++) {
		g_autofree char *name = NULL;

		frame = stack->frames[i];
		if (!frame->function || mc_frame_origin(frame) == MC_ORIGIN_RUNTIME)
			continue;
		name = mc_frame_name(frame, false);
		return g_strconcat("under ", name, NULL);
	}
	return g_strdup("");
}

char *mc_stack_label(const struct mc_stack *stack, int32_t position)
{
	return label_of(mc_frame_at(stack, position), mc_stack_place(stack, position));
}

/* What the runtime was doing with none of the user's code on the stack, or NULL. */
static const char *occasion_of(const struct mc_stack *stack)
{
	const struct mc_frame *last = stack->frames[stack->depth - 1];

	for (uint32_t i = 0; i < stack->depth; i++) {
		const char *name = mc_public_name(stack->frames[i]);

		if (!g_strcmp0(name, "exit"))
			return "(process exit)";
		if (!g_strcmp0(name, "start_thread") || !g_strcmp0(name, "clone3"))
			return "(thread start or end)";
	}
	if (mc_frame_is_libc(last) && g_str_has_prefix(mc_file_name(last->module->path), "ld"))
		return "(program start-up)";
	return NULL;
}

char *mc_caller_name(const struct mc_row *row, bool full)
{
	if (row->stack->depth && row->blame < 0 && row->kind < MEMCALLER_KIND_KERNEL &&
	    occasion_of(row->stack))
		return g_strdup(occasion_of(row->stack));
	if (row->stack->depth)
		return mc_frame_name(mc_row_caller(row), full);
	return g_strdup(row->overflow ? "(no room for the stack)" : "(no stack)");
}

static void add_step(GPtrArray *steps, char *name)
{
	if (steps->len && !strcmp(steps->pdata[steps->len - 1], name))
		g_free(name);
	else
		g_ptr_array_add(steps, name);
}

/* The helpers, then the one function by which they entered a library. */
static void add_frames(GPtrArray *steps, const struct mc_row *row)
{
	for (int32_t i = row->caller - 1; i >= 0; i--) {
		const struct mc_frame *frame = row->stack->frames[i];

		/* The op names a traced call better than the routine that libc chose for it. */
		if (mc_frame_is_kernel(frame) ||
		    (row->inside && row->stack->frames[i + 1] == row->inside->stack->frames[0]))
			return;
		if (frame->function || (i == row->blame && !steps->len))
			add_step(steps, mc_frame_name(frame, false));
		if (i < row->blame)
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

char *mc_row_route(const struct mc_row *row)
{
	g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(g_free);

	add_frames(steps, row);
	if (row->inside)
		add_step(steps, g_strdup(row->inside->op ?: "?"));
	if (row->kind < MEMCALLER_KIND_FAULT)
		add_step(steps, g_strdup(row->op ?: "?"));
	shorten(steps);
	g_ptr_array_add(steps, NULL);
	return g_strjoinv(" > ", (char **)steps->pdata);
}

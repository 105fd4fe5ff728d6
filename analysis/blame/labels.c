// SPDX-License-Identifier: MIT
#include "blame/labels.h"

#include <inttypes.h>
#include <string.h>

#include "blame/origin.h"
#include "output/names.h"

#define LONGEST_ROUTE 4

char *mc_frame_name(const struct mc_frame *frame, bool full)
{
	if (frame->function)
		return full ? g_strdup(frame->function) : mc_short_function(mc_public_name(frame));
	if (frame->module && frame->module->path)
		return g_strdup_printf("%s+0x%" PRIx64, mc_file_name(frame->module->path),
				       frame->offset);
	return g_strdup_printf("0x%" PRIx64, frame->offset);
}

char *mc_frame_place(const struct mc_frame *frame)
{
	if (frame->file && frame->line)
		return g_strdup_printf("%s:%u", mc_file_name(frame->file), frame->line);
	if (frame->function && frame->module && frame->module->path)
		return g_strdup(mc_file_name(frame->module->path));
	return g_strdup("");
}

char *mc_frame_label(const struct mc_frame *frame)
{
	g_autofree char *name = frame ? mc_frame_name(frame, false) : g_strdup("unknown code");
	g_autofree char *place = frame ? mc_frame_place(frame) : NULL;

	return place && *place ? g_strdup_printf("%s (%s)", name, place) : g_strdup(name);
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

char *mc_caller_name(const struct mc_row *row, bool full)
{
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

		if (mc_frame_is_kernel(frame))
			return;
		if (frame->function || (i == row->blame && !steps->len))
			add_step(steps, mc_frame_name(frame, false));
		if (i < row->blame)
			return;
	}
}

char *mc_row_route(const struct mc_row *row)
{
	g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(g_free);

	add_frames(steps, row);
	if (row->inside)
		add_step(steps, g_strdup(row->inside->op ?: "?"));
	if (row->kind < MEMCALLER_KIND_FAULT)
		add_step(steps, g_strdup(row->op ?: "?"));
	if (steps->len > LONGEST_ROUTE) {
		g_ptr_array_remove_range(steps, 1, steps->len - LONGEST_ROUTE + 1);
		g_ptr_array_insert(steps, 1, g_strdup(".."));
	}
	g_ptr_array_add(steps, NULL);
	return g_strjoinv(" > ", (char **)steps->pdata);
}

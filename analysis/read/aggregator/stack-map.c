// SPDX-License-Identifier: MIT
#include "read/aggregator/table.h"

static uint32_t add_list(struct mc_stack_map *map, struct mc_frame like)
{
	const struct mc_frame *only, *const *frames = &only;
	uint32_t start = map->lists->len, count = 1;

	if (like.type == MC_FRAME_KERNEL)
		only = mc_profile_kernel_frame(map->into, like.function, like.offset);
	else if (map->symbolizer)
		count = mc_symbolizer_frames(map->symbolizer, map->into,
					     (struct mc_site){ like.module, like.offset }, &frames);
	else
		only = mc_profile_frame(map->into, &like);
	g_array_append_val(map->lists, count);
	while (count--)
		g_array_append_vals(map->lists, &frames[count]->id, 1);
	return start;
}

static const uint32_t *list_of(struct mc_stack_map *map, uint32_t frame, bool in_no_module)
{
	uint32_t *start = &map->starts[in_no_module][frame];

	if (!*start)
		*start = add_list(map, map->describe(map->source, frame, in_no_module));
	return &g_array_index(map->lists, uint32_t, *start);
}

/* The recursion is as deep as the stack, which was bounded when it was read. */
static uint32_t map_node(struct mc_stack_map *map, uint32_t node, bool ends_in_no_module)
{
	uint32_t *known = &map->nodes[ends_in_no_module][node], mapped;
	const struct mc_stack_node *from = &map->from->nodes[node];
	const uint32_t *list;

	if (!node)
		return 0;
	if (*known)
		return *known - 1;
	mapped = map_node(map, from->parent, ends_in_no_module);
	list = list_of(map, from->frame, ends_in_no_module && !from->parent);
	for (uint32_t i = 1; i <= list[0]; i++)
		mapped = mc_stack_tree_child(&map->into->tree, mapped, list[i]);
	*known = mapped + 1;
	return mapped;
}

struct mc_stack mc_stack_map_get(struct mc_stack_map *map, struct mc_stack stack)
{
	bool ends_in_no_module = stack.end == MEMCALLER_STACK_NO_MODULE;

	if (!stack.node || !map->from)
		return stack;
	if (!map->lists) {
		map->lists = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 1);
		for (int i = 0; i < 2; i++)
			map->starts[i] = g_new0(uint32_t, map->frame_count);
	}
	if (!map->nodes[ends_in_no_module])
		map->nodes[ends_in_no_module] = g_new0(uint32_t, map->from->count);
	return (struct mc_stack){ map_node(map, stack.node, ends_in_no_module), stack.end };
}

void mc_stack_map_clear(struct mc_stack_map *map)
{
	g_clear_pointer(&map->lists, g_array_unref);
	for (int i = 0; i < 2; i++) {
		g_clear_pointer(&map->nodes[i], g_free);
		g_clear_pointer(&map->starts[i], g_free);
	}
}

// SPDX-License-Identifier: MIT
/* One process's stacks, entries and modules. */
#include "read/aggregator/image.h"

#include <string.h>

#include "common/hash.h"

static guint hash_stack(const void *key)
{
	return ((const struct mc_raw_stack *)key)->hash;
}

static gboolean same_stack(const void *left, const void *right)
{
	const struct mc_addresses *a = left, *b = right;

	return a->depth == b->depth && a->generation == b->generation && a->end == b->end &&
	       (!a->depth || !memcmp(a->frames, b->frames, a->depth * sizeof(*a->frames)));
}

struct mc_raw_stack *mc_image_stack(struct mc_aggregator_image *image,
				    const struct mc_addresses *like)
{
	struct mc_raw_stack key = { .addresses = *like }, *stack;
	uint64_t hash = like->generation;

	for (unsigned int i = 0; i < like->depth; i++)
		hash = mc_hash(hash, like->frames[i]);
	key.hash = hash;
	if (!image->stacks)
		image->stacks = g_hash_table_new_full(hash_stack, same_stack, g_free, NULL);
	stack = g_hash_table_lookup(image->stacks, &key);
	if (stack)
		return stack;
	stack = g_malloc(sizeof(key) + like->depth * sizeof(*like->frames));
	*stack = key;
	stack->addresses.frames = stack->frames;
	for (unsigned int i = 0; i < like->depth; i++)
		stack->frames[i] = like->frames[i];
	g_hash_table_add(image->stacks, stack);
	return stack;
}

static void free_entry(void *data)
{
	struct mc_entry *entry = data;

	if (entry->baseline)
		mc_histogram_clear(&entry->baseline->sizes);
	mc_histogram_clear(&entry->sizes);
	g_free(entry->baseline);
	g_free(entry);
}

struct mc_entry *mc_image_add_entry(struct mc_aggregator_image *image, const struct mc_entry *like)
{
	struct mc_entry *entry = g_memdup2(like, sizeof(*like));

	if (!image->entries)
		image->entries = g_ptr_array_new_with_free_func(free_entry);
	entry->index = image->entries->len;
	entry->stack->users++;
	if (entry->owner)
		entry->owner->users++;
	g_ptr_array_add(image->entries, entry);
	return entry;
}

static int order_mappings(const void *left, const void *right)
{
	const struct mc_mapping *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->generation > b->generation) - (a->generation < b->generation);
}

/* Also drops repeats. The sort is stable, so the latest word on an address stands. */
void mc_image_sort_mappings(struct mc_aggregator_image *image)
{
	struct mc_mapping *mappings;
	unsigned int kept = 0;
	uint64_t reach = 0;

	if (image->mappings_sorted || !image->mappings)
		return;
	g_array_sort(image->mappings, order_mappings);
	mappings = (struct mc_mapping *)image->mappings->data;
	for (unsigned int i = 0; i < image->mappings->len; i++) {
		if (i + 1 < image->mappings->len && !order_mappings(&mappings[i], &mappings[i + 1]))
			continue;
		reach = MAX(reach, mappings[i].end);
		mappings[kept] = mappings[i];
		mappings[kept++].reach = reach;
	}
	g_array_set_size(image->mappings, kept);
	image->distinct_mappings = kept;
	image->mappings_sorted = true;
}

void mc_image_add_mapping(struct mc_aggregator_image *image, const struct mc_mapping *mapping)
{
	if (!image->mappings)
		image->mappings = g_array_new(false, false, sizeof(*mapping));
	g_array_append_vals(image->mappings, mapping, 1);
	image->mappings_sorted = false;
	/* A long recording repeats its modules again and again. */
	if (image->mappings->len > 2 * image->distinct_mappings + 32)
		mc_image_sort_mappings(image);
}

static const struct mc_mapping *find_mapping(const GArray *sorted, uint64_t address,
					     uint32_t generation)
{
	const struct mc_mapping *mappings = (const struct mc_mapping *)sorted->data, *best = NULL;
	unsigned int low = 0, high = sorted->len;

	while (low < high) {
		unsigned int middle = low + (high - low) / 2;

		if (mappings[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- && mappings[low].reach > address) {
		const struct mc_mapping *mapping = &mappings[low];

		if (address < mapping->end && mapping->generation <= generation &&
		    (!best || mapping->generation > best->generation))
			best = mapping;
	}
	return best;
}

bool mc_image_locate(struct mc_aggregator_image *image, const struct mc_addresses *stack,
		     struct mc_site *sites)
{
	bool all = true;

	mc_image_sort_mappings(image);
	for (unsigned int i = 0; i < stack->depth; i++) {
		uint64_t address = stack->frames[i] - (stack->frames[i] != 0);
		bool nameless = i + 1 == stack->depth && stack->end == MEMCALLER_STACK_NO_MODULE;
		const struct mc_mapping *mapping = NULL;

		if (!nameless && image->mappings)
			mapping = find_mapping(image->mappings, address, stack->generation);
		if (mapping)
			sites[i] = (struct mc_site){ mapping->module, address - mapping->bias };
		else
			sites[i] = (struct mc_site){ NULL, address };
		all &= mapping || nameless;
	}
	return all;
}

static void leave_stack(struct mc_raw_stack *stack)
{
	if (stack && !--stack->users)
		g_free(stack);
}

void mc_image_drain(struct mc_aggregator_image *image, mc_entry_taker *take, void *data)
{
	if (!image->entries)
		return;
	g_hash_table_steal_all(image->stacks);
	g_clear_pointer(&image->rows, g_hash_table_unref);
	g_ptr_array_set_free_func(image->entries, NULL);
	for (unsigned int i = 0; i < image->entries->len; i++) {
		struct mc_entry *entry = image->entries->pdata[i];

		take(data, image, entry);
		leave_stack(entry->stack);
		leave_stack(entry->owner);
		free_entry(entry);
	}
	mc_image_empty(image);
}

void mc_image_empty(struct mc_aggregator_image *image)
{
	g_clear_pointer(&image->calls, mc_calls_free);
	g_clear_pointer(&image->rows, g_hash_table_unref);
	g_clear_pointer(&image->entries, g_ptr_array_unref);
	g_clear_pointer(&image->stacks, g_hash_table_unref);
	g_clear_pointer(&image->blocks, g_array_unref);
	mc_piles_clear(&image->piles);
	g_clear_pointer(&image->round, g_free);
	g_clear_pointer(&image->batches, mc_batches_free);
}

void mc_image_free(void *data)
{
	struct mc_aggregator_image *image = data;

	mc_image_empty(image);
	g_clear_pointer(&image->mappings, g_array_unref);
	if (image->spare)
		g_free(image->process);
	g_free(image->claims);
	g_free(image);
}

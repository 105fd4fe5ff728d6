// SPDX-License-Identifier: MIT
/* Who owned which memory when: what perf's data addresses are matched with. */
#include "ledger/image.h"

void mc_blocks_record(struct mc_ledger_image *image, const struct mc_block_record *record)
{
	if (!image->blocks)
		image->blocks = g_array_new(false, false, sizeof(*record));
	g_array_append_vals(image->blocks, record, 1);
}

static int order_records(const void *left, const void *right)
{
	const struct memcaller_block *a = left, *b = right;

	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

/* "open" maps an address to the index of the block that starts there and hasn't ended. */
static void open_block(GArray *blocks, struct mc_live_table *open, const struct mc_block *block)
{
	if (!block->address)
		return;
	mc_live_put(open, &(struct mc_live_block){ block->address, 0, blocks->len });
	g_array_append_vals(blocks, block, 1);
}

/* Returns the block that it ended, or NULL. */
static const struct mc_block *end_block(GArray *blocks, struct mc_live_table *open,
					uint64_t address, uint64_t time_ns)
{
	struct mc_live_block found;

	if (!address || !mc_live_take(open, address, &found))
		return NULL;
	g_array_index(blocks, struct mc_block, found.owner).end_ns = time_ns;
	return &g_array_index(blocks, struct mc_block, found.owner);
}

static void release(GArray *blocks, struct mc_live_table *open, const struct memcaller_block *event)
{
	const struct mc_block *ended = end_block(blocks, open, event->address, event->time_ns);
	struct mc_block rest;

	if (!ended || !event->size || event->size >= ended->size)
		return;
	/* Only the head of a mapping went. */
	rest = (struct mc_block){ ended->process,
				  ended->owner,
				  ended->address + event->size,
				  ended->size - event->size,
				  event->time_ns,
				  UINT64_MAX };
	end_block(blocks, open, rest.address, event->time_ns);
	open_block(blocks, open, &rest);
}

static void release_all(GArray *blocks, struct mc_live_table *open, unsigned int first,
			uint64_t time_ns)
{
	for (unsigned int i = first; i < blocks->len; i++) {
		struct mc_block *block = &g_array_index(blocks, struct mc_block, i);

		block->end_ns = MIN(block->end_ns, time_ns);
	}
	mc_live_clear(open);
}

void mc_blocks_publish(struct mc_profile *profile, struct mc_ledger_image *image)
{
	struct mc_live_table open = { 0 };
	unsigned int first_open = profile->blocks->len;

	if (!image->blocks)
		return;
	g_array_sort(image->blocks, order_records);
	for (unsigned int i = 0; i < image->blocks->len; i++) {
		const struct mc_block_record *record =
			&g_array_index(image->blocks, struct mc_block_record, i);
		const struct memcaller_block *event = &record->block;
		const struct mc_entry *entry = record->entry;

		if (event->row && image->rows)
			entry = g_hash_table_lookup(image->rows, &event->row);
		if (!entry && !event->address && event->size == UINT64_MAX) {
			release_all(profile->blocks, &open, first_open, event->time_ns);
			first_open = profile->blocks->len;
		}
		if (!entry || !entry->stack->named) {
			release(profile->blocks, &open, event);
			continue;
		}
		end_block(profile->blocks, &open, event->address, event->time_ns);
		open_block(profile->blocks, &open,
			   &(struct mc_block){ image->process, entry->stack->named, event->address,
					       event->size, event->time_ns, UINT64_MAX });
	}
	mc_live_clear(&open);
}

static int order_blocks(const void *left, const void *right)
{
	const struct mc_block *a = left, *b = right;

	return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

void mc_blocks_sort(struct mc_profile *profile)
{
	g_array_sort(profile->blocks, order_blocks);
}

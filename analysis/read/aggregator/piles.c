// SPDX-License-Identifier: MIT
#include "read/aggregator/piles.h"

struct pile {
	uint64_t row; /* first, as the key of by_row */
	uint64_t bytes;
	uint64_t highest;
	uint32_t index;
};

static struct pile *pile_of(struct mc_piles *piles, uint64_t row)
{
	struct pile *pile;

	if (!piles->piles) {
		piles->piles = g_ptr_array_new_with_free_func(g_free);
		piles->by_row = g_hash_table_new(g_int64_hash, g_int64_equal);
	}
	pile = g_hash_table_lookup(piles->by_row, &row);
	if (!pile) {
		pile = g_new(struct pile, 1);
		*pile = (struct pile){ .row = row, .index = piles->piles->len };
		g_ptr_array_add(piles->piles, pile);
		g_hash_table_add(piles->by_row, pile);
	}
	return pile;
}

void mc_piles_record(struct mc_piles *piles, const struct memcaller_block *event)
{
	struct mc_live_block block;
	struct pile *pile;

	/* The history broke off, so the ends of these blocks won't be heard of. */
	if (!event->address) {
		mc_live_clear(&piles->blocks);
		for (unsigned int i = 0; piles->piles && i < piles->piles->len; i++)
			((struct pile *)piles->piles->pdata[i])->bytes = 0;
		return;
	}
	if (mc_live_take(&piles->blocks, event->address, &block))
		((struct pile *)piles->piles->pdata[block.owner])->bytes -= block.size;
	if (!event->row)
		return;
	pile = pile_of(piles, event->row);
	if (pile->bytes)
		pile->highest = MAX(pile->highest, pile->bytes + event->size);
	pile->bytes += event->size;
	mc_live_put(&piles->blocks,
		    &(struct mc_live_block){ event->address, event->size, pile->index });
}

uint64_t mc_piles_highest(const struct mc_piles *piles, uint64_t row)
{
	const struct pile *pile = piles->by_row ? g_hash_table_lookup(piles->by_row, &row) : NULL;

	return pile ? pile->highest : 0;
}

void mc_piles_clear(struct mc_piles *piles)
{
	mc_live_clear(&piles->blocks);
	g_clear_pointer(&piles->by_row, g_hash_table_unref);
	g_clear_pointer(&piles->piles, g_ptr_array_unref);
}

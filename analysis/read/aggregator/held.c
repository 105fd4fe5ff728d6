// SPDX-License-Identifier: MIT
#include "read/aggregator/table.h"

struct holder {
	uint64_t row;
	uint64_t bytes;
	uint64_t most;
	uint32_t number; /* its index in held->holders, plus 1 */
};

void mc_held_record(struct mc_held *held, const struct memcaller_block *event)
{
	struct mc_live_block block;
	struct holder *holder;

	/* The history broke off, so the ends of these blocks won't be heard of. */
	if (!event->address) {
		mc_live_table_clear(&held->blocks);
		for (unsigned int i = 0; held->holders && i < held->holders->len; i++)
			((struct holder *)held->holders->pdata[i])->bytes = 0;
		return;
	}
	if (mc_live_table_take(&held->blocks, event->address, &block))
		((struct holder *)held->holders->pdata[block.owner])->bytes -= block.size;
	if (!event->row)
		return;
	holder = mc_id_table_get(&held->by_row, event->row, sizeof(*holder));
	if (!holder->number) {
		held->holders = held->holders ?: g_ptr_array_new();
		g_ptr_array_add(held->holders, holder);
		holder->number = held->holders->len;
	}
	if (holder->bytes)
		holder->most = MAX(holder->most, holder->bytes + event->size);
	holder->bytes += event->size;
	mc_live_table_put(&held->blocks, &(struct mc_live_block){ event->address, event->size,
								  holder->number - 1 });
}

uint64_t mc_held_most(const struct mc_held *held, uint64_t row)
{
	const struct holder *holder = mc_id_table_find(held->by_row, row);

	return holder ? holder->most : 0;
}

void mc_held_clear(struct mc_held *held)
{
	mc_live_table_clear(&held->blocks);
	g_clear_pointer(&held->by_row, g_hash_table_unref);
	g_clear_pointer(&held->holders, g_ptr_array_unref);
}

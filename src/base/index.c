/* SPDX-License-Identifier: MIT */
#include "base/hash-table.h"

#include "base/compiler.h"

#define FIRST_BUCKETS 64

static void push(struct mc_buckets *buckets, struct mc_link *link)
{
	struct mc_link **head = &buckets->heads[link->hash & buckets->mask];

	link->next = *head;
	mc_signal_barrier();
	*head = link;
}

static void grow(struct mc_index *index, struct mc_pool *pool)
{
	struct mc_buckets *old = index->buckets, *new;
	uint32_t count = old ? 4 * (old->mask + 1) : FIRST_BUCKETS;

	new = mc_pool_take(pool, sizeof(*new) + count * sizeof(struct mc_link *));
	if (!new)
		return;
	new->mask = count - 1;

	/* Switch first: a longjmp out of the move then forgets entries, and can't tie a loop. */
	mc_signal_barrier();
	index->buckets = new;
	for (uint32_t i = 0; old && i <= old->mask; i++) {
		for (struct mc_link *link = old->heads[i], *next; link; link = next) {
			next = link->next;
			push(new, link);
		}
	}
}

bool mc_index_add(struct mc_index *index, struct mc_pool *pool, struct mc_link *link, uint32_t hash)
{
	if (!index->buckets || index->count > index->buckets->mask)
		grow(index, pool);
	if (!index->buckets)
		return false;
	link->hash = hash;
	push(index->buckets, link);
	index->count++;
	return true;
}

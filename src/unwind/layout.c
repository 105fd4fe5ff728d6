/* SPDX-License-Identifier: MIT */
#include "unwind/layout.h"

const uintptr_t mc_layout_end = 1;

/* Where a search left the trie. */
struct branch {
	struct mc_layout *parent;
	uint32_t fork;
	uintptr_t value;
};

static uint32_t hash_of(uintptr_t first, uintptr_t second, uint32_t third)
{
	return mc_mix(first * 31 + third, second << 7 ^ second);
}

static struct mc_layout *find_root(const struct mc_layout_cache *cache, uintptr_t pc, uintptr_t sp,
				   uint32_t tag)
{
	uint32_t hash = hash_of(pc, sp, tag);

	for (struct mc_link *link = mc_index_chain(&cache->index, hash); link; link = link->next) {
		struct mc_layout *layout = mc_index_entry(link, struct mc_layout);

		if (!layout->parent && mc_layout_has_key(layout, pc, sp, tag))
			return layout;
	}
	return NULL;
}

static uint32_t hash_of_branch(const struct branch *branch)
{
	return hash_of((uintptr_t)branch->parent, branch->value, branch->fork);
}

static struct mc_layout *find_child(const struct mc_layout_cache *cache,
				    const struct branch *branch)
{
	uint32_t hash = hash_of_branch(branch);

	for (struct mc_link *link = mc_index_chain(&cache->index, hash); link; link = link->next) {
		struct mc_layout *layout = mc_index_entry(link, struct mc_layout);

		if (layout->parent == branch->parent && layout->fork == branch->fork &&
		    layout->slots[branch->fork].value == branch->value)
			return layout;
	}
	return NULL;
}

/* Follows the trie from a layout whose slots match the stack up to this difference. */
MC_INLINE struct mc_layout *descend(const struct mc_layout_cache *cache, struct mc_layout *layout,
				    const struct mc_slot *difference, struct branch *branch)
{
	while (difference->address != &mc_layout_end) {
		branch->fork = difference - layout->slots;
		branch->value = *difference->address;
		while (layout->parent && branch->fork <= layout->fork)
			layout = layout->parent;
		branch->parent = layout;

		if (layout->slots[branch->fork].value != branch->value)
			layout = find_child(cache, branch);
		if (!layout)
			return NULL;
		difference = mc_first_difference(&layout->slots[branch->fork + 1]);
	}
	return layout;
}

static struct mc_layout *follow(struct mc_layout_cache *cache, struct mc_layout *layout)
{
	uint32_t guess = mc_layout_guess(cache, layout->pc, layout->sp);

	cache->guesses[guess >> 8] = layout;
	cache->marks[guess >> 8] = guess;
	return mc_layout_advance(cache, layout);
}

struct mc_layout *mc_layout_find(struct mc_layout_cache *cache, uintptr_t pc, uintptr_t sp,
				 uint32_t tag)
{
	struct mc_layout *layout = cache->expected;
	struct branch branch;

	/* A search may start anywhere in the site's trie, and a near miss is a head start. */
	if (!mc_layout_has_key(layout, pc, sp, tag))
		layout = cache->guesses[mc_layout_guess(cache, pc, sp) >> 8];
	if (!layout || !mc_layout_has_key(layout, pc, sp, tag))
		layout = find_root(cache, pc, sp, tag);
	if (layout)
		layout = descend(cache, layout, mc_first_difference(layout->slots), &branch);
	return layout ? follow(cache, layout) : NULL;
}

/* The trie relies on equal values leading to equal addresses. Don't file a walk that disagrees. */
static bool continues(const struct branch *branch, const struct mc_walk *walk)
{
	if (branch->fork >= walk->slot_count || walk->slots[branch->fork].value != branch->value)
		return false;
	for (uint32_t i = 0; i <= branch->fork; i++)
		if (walk->slots[i].address != branch->parent->slots[i].address)
			return false;
	return true;
}

void mc_layout_add(struct mc_layout_cache *cache, const struct mc_regs *from, uint32_t tag,
		   const struct mc_walk *walk, void *value)
{
	struct mc_layout *layout, *root = find_root(cache, from->pc, from->sp, tag);
	struct branch branch = { 0 };

	if (root && (descend(cache, root, mc_first_difference(root->slots), &branch) ||
		     !continues(&branch, walk)))
		return;

	layout = mc_pool_take(&cache->pool,
			      sizeof(*layout) + (walk->slot_count + 1) * sizeof(struct mc_slot));
	if (!layout)
		return;
	layout->parent = branch.parent;
	layout->fork = branch.fork;
	layout->tag = tag;
	layout->pc = from->pc;
	layout->sp = from->sp;
	layout->value = value;
	layout->successor = layout;
	for (unsigned int i = 0; i < walk->slot_count; i++)
		layout->slots[i] = walk->slots[i];
	layout->slots[walk->slot_count].address = &mc_layout_end;

	if (mc_index_add(&cache->index, &cache->pool, &layout->link,
			 root ? hash_of_branch(&branch) : hash_of(from->pc, from->sp, tag)))
		follow(cache, layout);
}

void mc_layout_clear(struct mc_layout_cache *cache)
{
	cache->latest = cache->expected = &cache->nothing;
	if (!cache->pool.total)
		return;
	mc_clear_words(cache->guesses, sizeof(cache->guesses));
	cache->index = (struct mc_index){ 0 };
	mc_pool_rewind(&cache->pool);
}

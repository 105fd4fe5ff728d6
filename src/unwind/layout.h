/* SPDX-License-Identifier: MIT */
/*
 * Remembered stack layouts: the fast path, which recognises a stack without unwinding it.
 *
 * A layout is the proof that a slow walk left (see struct mc_walk), filed under the call's pc and
 * sp. Slots are checked in order, so each is read only once those before it have shown that its
 * frame exists. That makes a layout safe on any stack, a coroutine's included.
 *
 * The layouts of one pc and sp form a trie. A layout's parent is the first layout that shared its
 * leading slots, and "fork" is the slot where the two differ. A search therefore reads each slot
 * once, however many stacks share the call site.
 *
 * A cache belongs to one thread at a time.
 */
#ifndef MC_UNWIND_LAYOUT_H
#define MC_UNWIND_LAYOUT_H

#include "base/bytes.h"
#include "base/compiler.h"
#include "base/hash-table.h"
#include "unwind/walk.h"

#define MC_LAYOUT_GUESS_BITS 12

struct mc_layout {
	struct mc_link link;
	struct mc_layout *parent;
	uint32_t fork;

	uint32_t tag; /* the user's part of the key */
	uintptr_t pc;
	uintptr_t sp;
	void *value;
	struct mc_layout *successor; /* the layout that came next, last time; never NULL */
	/* The last one never matches, so that checking them needs no count. */
	struct mc_slot slots[];
};

/* Programs repeat themselves, so the latest layout is a good guide to the next. */
struct mc_layout_cache {
	struct mc_layout *latest, *expected; /* never NULL, once the cache has been cleared */
	struct mc_index index;
	struct mc_pool pool;
	/* By call site and latest layout, for where the program branches. */
	struct mc_layout *guesses[1 << MC_LAYOUT_GUESS_BITS];
	uint8_t marks[1 << MC_LAYOUT_GUESS_BITS]; /* so that a wrong guess is seldom read */
	struct mc_layout nothing;
};

extern const uintptr_t mc_layout_end MC_HIDDEN;

MC_INLINE bool mc_slot_holds(const struct mc_slot *slot)
{
	return *slot->address == slot->value;
}

/* Returns the first slot, from this one on, that the stack doesn't match. */
MC_INLINE const struct mc_slot *mc_first_difference(const struct mc_slot *slot)
{
	for (;; slot += 4) {
		if (!mc_slot_holds(slot))
			return slot;
		if (!mc_slot_holds(slot + 1))
			return slot + 1;
		if (!mc_slot_holds(slot + 2))
			return slot + 2;
		if (!mc_slot_holds(slot + 3))
			return slot + 3;
	}
}

/* A guess's place, and in the low byte its mark. */
MC_INLINE uint32_t mc_layout_guess(struct mc_layout_cache *cache, uintptr_t pc, uintptr_t sp)
{
	uint32_t context = pc + sp * 8 + ((uintptr_t)cache->latest >> 4);

	return context * (uint32_t)(MC_GOLDEN_RATIO >> 32) >> (24 - MC_LAYOUT_GUESS_BITS);
}

MC_INLINE bool mc_layout_has_key(const struct mc_layout *layout, uintptr_t pc, uintptr_t sp,
				 uint32_t tag)
{
	return !((layout->pc ^ pc) | (layout->sp ^ sp) | (layout->tag ^ tag));
}

MC_INLINE struct mc_layout *mc_layout_advance(struct mc_layout_cache *cache,
					      struct mc_layout *layout)
{
	struct mc_layout *next = layout->successor;

	cache->latest->successor = layout;
	cache->latest = layout;
	cache->expected = next;
	/* The program will run for a while, which is time enough to fetch it. */
	__builtin_prefetch(&next->tag);
	__builtin_prefetch(&next->slots[2]);
	__builtin_prefetch(&next->slots[6]);
	return layout;
}

/* Returns the layout of the stack that is now above this frame, if it can be guessed. No calls. */
MC_INLINE struct mc_layout *mc_layout_recall(struct mc_layout_cache *cache, uintptr_t pc,
					     uintptr_t sp, uint32_t tag)
{
	struct mc_layout *layout = cache->expected;

	if (unlikely(!mc_layout_has_key(layout, pc, sp, tag))) {
		uint32_t guess = mc_layout_guess(cache, pc, sp);

		if (unlikely(cache->marks[guess >> 8] != (uint8_t)guess))
			return NULL;
		layout = cache->guesses[guess >> 8];
		if (unlikely(!layout || !mc_layout_has_key(layout, pc, sp, tag)))
			return NULL;
	}
	if (unlikely(mc_first_difference(layout->slots)->address != &mc_layout_end))
		return NULL;
	return mc_layout_advance(cache, layout);
}

/* Returns that layout, or NULL if there is none. */
struct mc_layout *mc_layout_find(struct mc_layout_cache *cache, uintptr_t pc, uintptr_t sp,
				 uint32_t tag);

/* Remembers a provable walk of the stack that is now above this frame, if there is room. */
void mc_layout_add(struct mc_layout_cache *cache, const struct mc_regs *from, uint32_t tag,
		   const struct mc_walk *walk, void *value);

/* Readies a zeroed cache, or forgets every layout and whatever else was taken from its pool. */
void mc_layout_clear(struct mc_layout_cache *cache);

#endif /* MC_UNWIND_LAYOUT_H */

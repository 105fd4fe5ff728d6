/* SPDX-License-Identifier: MIT */
/* Reads numbers from bytes that may be garbage. Past the end it gives zeros and sets `failed`. */
#ifndef MC_UNWIND_CURSOR_H
#define MC_UNWIND_CURSOR_H

#include "unwind/tables.h"

struct mc_cursor {
	const uint8_t *next;
	const uint8_t *end;
	bool failed;
};

static inline struct mc_cursor mc_cursor_over(struct mc_bytes bytes)
{
	return (struct mc_cursor){ bytes.data, bytes.data + bytes.size, false };
}

static inline size_t mc_left(const struct mc_cursor *cursor)
{
	return cursor->end - cursor->next;
}

static inline void mc_cursor_fail(struct mc_cursor *cursor)
{
	cursor->next = cursor->end;
	cursor->failed = true;
}

static inline struct mc_bytes mc_take_bytes(struct mc_cursor *cursor, uint64_t size)
{
	struct mc_bytes taken = { cursor->next, 0 };

	if (size > mc_left(cursor)) {
		mc_cursor_fail(cursor);
		return taken;
	}
	cursor->next += size;
	taken.size = size;
	return taken;
}

/* The number of 1, 2, 4 or 8 bytes at any alignment, in this CPU's byte order. */
static inline uint64_t mc_number_at(const void *place, unsigned int size)
{
	const union __attribute__((packed, may_alias)) {
		uint16_t u16;
		uint32_t u32;
		uint64_t u64;
	} *number = place;

	if (size == 1)
		return *(const uint8_t *)place;
	return size == 2 ? number->u16 : size == 4 ? number->u32 : number->u64;
}

static inline int64_t mc_sign_extend(uint64_t value, unsigned int bits)
{
	return bits ? (int64_t)(value << (64 - bits)) >> (64 - bits) : 0;
}

static inline uint64_t mc_take(struct mc_cursor *cursor, unsigned int size)
{
	struct mc_bytes bytes = mc_take_bytes(cursor, size);

	return bytes.size ? mc_number_at(bytes.data, size) : 0;
}

static inline int64_t mc_take_signed(struct mc_cursor *cursor, unsigned int size)
{
	return mc_sign_extend(mc_take(cursor, size), 8 * size);
}

static inline uint64_t mc_take_leb(struct mc_cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		uint64_t byte = mc_take(cursor, 1);

		value |= (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed && shift < 57 ? (uint64_t)mc_sign_extend(value, shift + 7)
						       : value;
	}
	mc_cursor_fail(cursor);
	return 0;
}

static inline uint64_t mc_take_uleb(struct mc_cursor *cursor)
{
	return mc_take_leb(cursor, false);
}

static inline int64_t mc_take_sleb(struct mc_cursor *cursor)
{
	return mc_take_leb(cursor, true);
}

#endif /* MC_UNWIND_CURSOR_H */

/* SPDX-License-Identifier: MIT */
/* Reads numbers of either byte order from bytes that can't be trusted. */
#ifndef MC_BASE_CURSOR_H
#define MC_BASE_CURSOR_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Reading past the end gives zeroes, and is remembered. */
struct mc_cursor {
	const uint8_t *next;
	size_t left;
	bool big_endian;
	bool overrun;
};

/* Over bytes in this CPU's order. */
static inline struct mc_cursor mc_cursor_native(const void *bytes, size_t size)
{
	return (struct mc_cursor){ bytes, size, .big_endian = BYTE_ORDER == BIG_ENDIAN };
}

static inline struct mc_cursor mc_cursor_take(struct mc_cursor *cursor, uint64_t size)
{
	struct mc_cursor part = *cursor;

	if (size > cursor->left) {
		part.overrun = cursor->overrun = true;
		size = cursor->left;
	}
	part.left = size;
	cursor->next += size;
	cursor->left -= size;
	return part;
}

static inline struct mc_cursor mc_cursor_take_words(struct mc_cursor *cursor, uint64_t count)
{
	return mc_cursor_take(cursor, count > UINT64_MAX / 8 ? UINT64_MAX : 8 * count);
}

/* The size is at most 8. */
static inline uint64_t mc_cursor_number(struct mc_cursor *cursor, size_t size)
{
	struct mc_cursor bytes = mc_cursor_take(cursor, size);
	uint64_t number = 0;

	if (!size || bytes.left != size)
		return 0;
	memcpy(&number, bytes.next, size);
	return bytes.big_endian ? be64toh(number) >> (64 - 8 * size) : le64toh(number);
}

static inline uint64_t mc_cursor_word(struct mc_cursor *cursor)
{
	return mc_cursor_number(cursor, 8);
}

static inline uint64_t mc_cursor_number_at(struct mc_cursor cursor, uint64_t offset, size_t size)
{
	mc_cursor_take(&cursor, offset);
	return mc_cursor_number(&cursor, size);
}

/* The text that starts here, or "" if it has no end. */
static inline const char *mc_cursor_text(const struct mc_cursor *cursor)
{
	return cursor->left && memchr(cursor->next, 0, cursor->left) ? (const char *)cursor->next
								     : "";
}

#endif /* MC_BASE_CURSOR_H */

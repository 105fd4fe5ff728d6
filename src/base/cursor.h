/* SPDX-License-Identifier: MIT */
/* Reads numbers of either byte order from bytes that can't be trusted. It never calls memcpy. */
#ifndef MC_BASE_CURSOR_H
#define MC_BASE_CURSOR_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Reading past the end gives zeroes, and sets "failed". */
struct mc_cursor {
	const uint8_t *next;
	size_t left;
	bool big_endian;
	bool failed;
};

/* At any alignment. Of more than 8 bytes, the low ones count. */
static inline uint64_t mc_read_number(const void *place, size_t size, bool big_endian)
{
	const struct __attribute__((packed, may_alias)) {
		uint32_t value;
	} *half = place;
	const struct __attribute__((packed, may_alias)) {
		uint64_t value;
	} *word = place;
	uint64_t number = 0;

	if (size == 4)
		return big_endian ? be32toh(half->value) : le32toh(half->value);
	if (size == 8)
		return big_endian ? be64toh(word->value) : le64toh(word->value);
	for (size_t i = 0; i < size; i++)
		number = number << 8 | ((const uint8_t *)place)[big_endian ? i : size - 1 - i];
	return number;
}

static inline uint32_t mc_native_u32(const void *place)
{
	return mc_read_number(place, 4, BYTE_ORDER == BIG_ENDIAN);
}

static inline int64_t mc_sign_extend(uint64_t value, unsigned int bits)
{
	return bits ? (int64_t)(value << (64 - bits)) >> (64 - bits) : 0;
}

/* Over bytes in this CPU's order. */
static inline struct mc_cursor mc_cursor_native(const void *bytes, size_t size)
{
	return (struct mc_cursor){ bytes, size, .big_endian = BYTE_ORDER == BIG_ENDIAN };
}

static inline void mc_cursor_fail(struct mc_cursor *cursor)
{
	cursor->left = 0;
	cursor->failed = true;
}

/* Skips the bytes, and returns a cursor over as many of them as there are. */
static inline struct mc_cursor mc_cursor_take(struct mc_cursor *cursor, uint64_t size)
{
	struct mc_cursor part = *cursor;

	if (size > cursor->left) {
		part.failed = cursor->failed = true;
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

static inline uint64_t mc_cursor_number(struct mc_cursor *cursor, size_t size)
{
	struct mc_cursor bytes = mc_cursor_take(cursor, size);

	return bytes.left == size ? mc_read_number(bytes.next, size, bytes.big_endian) : 0;
}

static inline int64_t mc_cursor_signed(struct mc_cursor *cursor, size_t size)
{
	return mc_sign_extend(mc_cursor_number(cursor, size), 8 * size);
}

/* LEB128, as DWARF and our batches have it. */
static inline uint64_t mc_cursor_leb(struct mc_cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned int bits = 7; bits <= 70 && cursor->left; bits += 7) {
		uint64_t byte = mc_cursor_number(cursor, 1);

		value |= (byte & 0x7f) << (bits - 7);
		if (!(byte & 0x80))
			return is_signed && bits < 64 ? (uint64_t)mc_sign_extend(value, bits)
						      : value;
	}
	mc_cursor_fail(cursor);
	return 0;
}

static inline uint64_t mc_cursor_uleb(struct mc_cursor *cursor)
{
	return mc_cursor_leb(cursor, false);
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

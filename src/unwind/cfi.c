/* SPDX-License-Identifier: MIT */
/* Finds and parses the entries of .eh_frame and .debug_frame. */
#include "unwind/cfi.h"

enum {
	EH_ABSOLUTE = 0x00,
	EH_ULEB = 0x01,
	EH_UDATA2 = 0x02,
	EH_UDATA4 = 0x03,
	EH_UDATA8 = 0x04,
	EH_SIGNED = 0x08,
	EH_FORMAT = 0x0f,
	EH_PC_RELATIVE = 0x10,
	EH_DATA_RELATIVE = 0x30,
};

static uintptr_t take_formatted(struct mc_cursor *cursor, uint8_t encoding)
{
	static const uint8_t sizes[EH_SIGNED] = {
		[EH_ABSOLUTE] = sizeof(uintptr_t), [EH_UDATA2] = 2, [EH_UDATA4] = 4, [EH_UDATA8] = 8
	};
	unsigned int format = encoding % EH_SIGNED;

	if (format == EH_ULEB)
		return mc_cursor_leb(cursor, encoding & EH_SIGNED);
	if (!sizes[format])
		mc_cursor_fail(cursor);
	return encoding & EH_SIGNED ? (uintptr_t)mc_cursor_signed(cursor, sizes[format])
				    : mc_cursor_number(cursor, sizes[format]);
}

uintptr_t mc_take_pointer(struct mc_cursor *cursor, const struct mc_cfi_section *section,
			  uint8_t encoding)
{
	uintptr_t here = section->address + (cursor->next - section->bytes.data);
	uintptr_t value = take_formatted(cursor, encoding);

	if ((encoding & ~EH_FORMAT) == EH_PC_RELATIVE)
		return here + value;
	if (encoding & ~EH_FORMAT)
		mc_cursor_fail(cursor);
	return value;
}

/* Points the cursor at an entry's body. Returns the size of its first field, or 0. */
static unsigned int open_entry(const struct mc_cfi_section *section, uint64_t offset,
			       struct mc_cursor *body)
{
	unsigned int id_size = 4;
	uint64_t length;

	*body = mc_cursor_over(section->bytes);
	mc_cursor_take(body, offset);
	length = mc_cursor_number(body, 4);
	if (length == UINT32_MAX) {
		length = mc_cursor_number(body, 8);
		id_size = section->is_debug_frame ? 8 : 4;
	}
	if (!length || length > body->left)
		return 0;
	body->left = length;
	return id_size;
}

size_t mc_cfi_next(const struct mc_cfi_section *section, size_t offset)
{
	struct mc_cursor body;

	return open_entry(section, offset, &body) ? body.next + body.left - section->bytes.data : 0;
}

static bool is_common_id(const struct mc_cfi_section *section, int64_t id)
{
	return id == (section->is_debug_frame ? -1 : 0);
}

static bool read_augmentation(const char *letters, struct mc_cursor *body, struct mc_fde *fde)
{
	struct mc_cursor data;

	fde->encoding = EH_ABSOLUTE;
	fde->signal = false;
	fde->augmented = *letters == 'z';
	data = mc_cursor_take(body, fde->augmented ? mc_cursor_uleb(body) : 0);
	for (letters += fde->augmented; *letters; letters++) {
		if (*letters == 'R')
			fde->encoding = mc_cursor_number(&data, 1);
		else if (*letters == 'P')
			take_formatted(&data, mc_cursor_number(&data, 1));
		else if (*letters == 'L')
			mc_cursor_number(&data, 1);
		else if (*letters == 'S')
			fde->signal = true;
		else if (*letters != 'B' && *letters != 'G') /* arm64's keys and tags */
			return false;
	}
	return !data.failed;
}

static bool read_common(const struct mc_cfi_section *section, uint64_t offset, struct mc_fde *fde)
{
	struct mc_cursor body;
	unsigned int id_size = open_entry(section, offset, &body), version;
	const char *augmentation;

	if (!id_size || !is_common_id(section, mc_cursor_signed(&body, id_size)))
		return false;
	version = mc_cursor_number(&body, 1);
	if (version != 1 && version != 3 && version != 4)
		return false;
	augmentation = (const char *)body.next;
	while (mc_cursor_number(&body, 1))
		;
	if (version == 4 &&
	    (mc_cursor_number(&body, 1) != sizeof(uintptr_t) || mc_cursor_number(&body, 1)))
		return false;
	fde->code_factor = mc_cursor_uleb(&body);
	fde->data_factor = mc_cursor_leb(&body, true);
	fde->return_number = version == 1 ? mc_cursor_number(&body, 1) : mc_cursor_uleb(&body);
	if (body.failed || !read_augmentation(augmentation, &body, fde))
		return false;
	fde->common_program = (struct mc_bytes){ body.next, body.left };
	return !body.failed;
}

bool mc_fde_read(const struct mc_cfi_section *section, size_t offset, struct mc_fde *fde)
{
	struct mc_cursor body;
	unsigned int id_size = open_entry(section, offset, &body);
	uint64_t here = body.next - section->bytes.data, id;

	if (!id_size)
		return false;
	id = mc_cursor_signed(&body, id_size);
	if (is_common_id(section, id) ||
	    !read_common(section, section->is_debug_frame ? id : here - id, fde))
		return false;
	fde->start = mc_take_pointer(&body, section, fde->encoding);
	fde->size = take_formatted(&body, fde->encoding);
	if (fde->augmented)
		mc_cursor_take(&body, mc_cursor_uleb(&body));
	fde->program = (struct mc_bytes){ body.next, body.left };
	return !body.failed;
}

static uintptr_t table_address(const struct mc_cfi_section *header, const uint8_t *field)
{
	return header->address + (int32_t)mc_native_u32(field);
}

bool mc_eh_frame_search(const struct mc_cfi_section *header, uintptr_t address, uintptr_t *eh_frame,
			uintptr_t *entry)
{
	struct mc_cursor cursor = mc_cursor_over(header->bytes);
	uint8_t version = mc_cursor_number(&cursor, 1);
	uint8_t pointer_encoding = mc_cursor_number(&cursor, 1);
	uint8_t count_encoding = mc_cursor_number(&cursor, 1);
	uint8_t table_encoding = mc_cursor_number(&cursor, 1);
	size_t low = 0, high;

	*eh_frame = mc_take_pointer(&cursor, header, pointer_encoding);
	high = mc_take_pointer(&cursor, header, count_encoding);
	if (cursor.failed || version != 1 ||
	    table_encoding != (EH_DATA_RELATIVE | EH_SIGNED | EH_UDATA4) || high > cursor.left / 8)
		return false;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table_address(header, cursor.next + 8 * middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	*entry = table_address(header, cursor.next + 8 * low - 4);
	return true;
}

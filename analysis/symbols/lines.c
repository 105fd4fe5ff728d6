// SPDX-License-Identifier: MIT
#include "symbols/lines.h"

#include <dwarf.h>

#include "symbols/ranges.h"

/* Reading past the end gives zeroes and sets `failed`. */
struct cursor {
	const uint8_t *at, *end;
	bool big_endian;
	bool failed;
};

struct header {
	unsigned int version;
	unsigned int offset_size;
	unsigned int instruction_size;
	int line_base;
	unsigned int line_range;
	unsigned int opcode_base;
	const uint8_t *operand_counts;
};

/* A file or a folder. */
struct entry {
	const char *name;
	uint64_t folder;
	const char *path;
};

struct row {
	uint64_t address;
	uint32_t file;
	uint32_t line;
};

struct mc_lines {
	const struct mc_line_sections *sections;
	const char *build_folder;
	GArray *folders;
	GArray *files;
	/* Owns the sequences, each a GArray of rows. */
	GPtrArray *sequences;
	struct mc_ranges ranges;
};

static const uint8_t *take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *start = cursor->at;

	if (size > (size_t)(cursor->end - start)) {
		cursor->at = cursor->end;
		cursor->failed = true;
		return NULL;
	}
	cursor->at += size;
	return start;
}

/* A cursor for the next `size` bytes, which `cursor` skips. */
static struct cursor take_part(struct cursor *cursor, uint64_t size)
{
	struct cursor part = *cursor;

	part.failed = !take(cursor, size);
	part.end = part.failed ? part.at : cursor->at;
	return part;
}

static uint64_t read_fixed(struct cursor *cursor, size_t size)
{
	const uint8_t *bytes = take(cursor, size);
	uint64_t value = 0;

	for (size_t i = 0; bytes && i < size; i++)
		value = value << 8 | bytes[cursor->big_endian ? i : size - 1 - i];
	return value;
}

static uint64_t read_leb128(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0, shift = 0;
	uint8_t byte;

	do {
		byte = read_fixed(cursor, 1);
		if (shift < 64)
			value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	if (is_signed && (byte & 0x40) && shift < 64)
		value |= UINT64_MAX << shift;
	return value;
}

static const char *read_string(struct cursor *cursor)
{
	return (const char *)take(cursor,
				  strnlen((const char *)cursor->at, cursor->end - cursor->at) + 1);
}

static const char *string_at(const struct mc_section_bytes *section, uint64_t offset)
{
	if (offset >= section->size || !memchr(section->bytes + offset, 0, section->size - offset))
		return NULL;
	return (const char *)section->bytes + offset;
}

/* Returns a number, or sets `text`. */
static uint64_t read_form(const struct mc_lines *lines, struct cursor *cursor,
			  const struct header *header, uint64_t form, const char **text)
{
	switch (form) {
	case DW_FORM_string:
		*text = read_string(cursor);
		return 0;
	case DW_FORM_line_strp:
		*text = string_at(&lines->sections->line_str,
				  read_fixed(cursor, header->offset_size));
		return 0;
	case DW_FORM_strp:
		*text = string_at(&lines->sections->str, read_fixed(cursor, header->offset_size));
		return 0;
	case DW_FORM_udata:
		return read_leb128(cursor, false);
	case DW_FORM_data1:
		return read_fixed(cursor, 1);
	case DW_FORM_data2:
		return read_fixed(cursor, 2);
	case DW_FORM_data4:
		return read_fixed(cursor, 4);
	case DW_FORM_data8:
		return read_fixed(cursor, 8);
	case DW_FORM_data16:
		return read_fixed(cursor, 16);
	case DW_FORM_block:
		take(cursor, read_leb128(cursor, false));
		return 0;
	default:
		cursor->failed = true;
		return 0;
	}
}

static void read_entries(const struct mc_lines *lines, struct cursor *cursor,
			 const struct header *header, GArray *entries)
{
	unsigned int fields = read_fixed(cursor, 1);
	struct cursor formats = *cursor;
	uint64_t count;

	for (unsigned int i = 0; i < 2 * fields; i++)
		read_leb128(cursor, false);
	for (count = read_leb128(cursor, false); count && fields && !cursor->failed; count--) {
		struct cursor format = formats;
		struct entry entry = { 0 };

		for (unsigned int i = 0; i < fields; i++) {
			uint64_t content = read_leb128(&format, false);
			uint64_t form = read_leb128(&format, false);
			const char *text = NULL;
			uint64_t number = read_form(lines, cursor, header, form, &text);

			if (content == DW_LNCT_path)
				entry.name = text;
			else if (content == DW_LNCT_directory_index)
				entry.folder = number;
		}
		if (!cursor->failed)
			g_array_append_val(entries, entry);
	}
}

/* Before DWARF 5, entries count from 1 and folder 0 is the build folder. */
static void read_old_entries(struct mc_lines *lines, struct cursor *cursor)
{
	struct entry entry = { 0 };

	g_array_append_val(lines->folders, entry);
	g_array_append_val(lines->files, entry);
	while ((entry.name = read_string(cursor)) && *entry.name)
		g_array_append_val(lines->folders, entry);
	while ((entry.name = read_string(cursor)) && *entry.name) {
		entry.folder = read_leb128(cursor, false);
		read_leb128(cursor, false); /* time */
		read_leb128(cursor, false); /* size */
		g_array_append_val(lines->files, entry);
	}
}

/* Narrows `table` to the line program. */
static bool read_header(struct mc_lines *lines, struct cursor *table, struct header *header)
{
	uint64_t size = read_fixed(table, 4);
	struct cursor fields;

	header->offset_size = size == UINT32_MAX ? 8 : 4;
	*table = take_part(table, size == UINT32_MAX ? read_fixed(table, 8) : size);
	header->version = read_fixed(table, 2);
	if (header->version < 2 || header->version > 5)
		return false;
	if (header->version == 5)
		take(table, 2); /* address and segment sizes */
	fields = take_part(table, read_fixed(table, header->offset_size));
	header->instruction_size = read_fixed(&fields, 1);
	take(&fields, header->version >= 4 ? 2 : 1); /* VLIW operations, is_stmt */
	header->line_base = (int)(read_fixed(&fields, 1) ^ 0x80) - 0x80;
	header->line_range = read_fixed(&fields, 1);
	header->opcode_base = read_fixed(&fields, 1);
	header->operand_counts = take(&fields, (uint64_t)header->opcode_base - 1);
	if (header->version == 5) {
		read_entries(lines, &fields, header, lines->folders);
		read_entries(lines, &fields, header, lines->files);
	} else {
		read_old_entries(lines, &fields);
	}
	return !fields.failed && header->line_range;
}

/* Of several rows at one address, the last describes the instruction. */
static void add_row(GArray *rows, const struct row *row)
{
	struct row *last = rows->len ? &g_array_index(rows, struct row, rows->len - 1) : NULL;

	if (last && last->address == row->address)
		*last = *row;
	else if (!last || last->line != row->line || last->file != row->file)
		g_array_append_vals(rows, row, 1);
}

static void end_sequence(struct mc_lines *lines, GArray *rows, uint64_t end)
{
	uint64_t start = rows->len ? g_array_index(rows, struct row, 0).address : end;

	if (start >= lines->sections->code_start && start < end) {
		GArray *sequence = g_array_copy(rows);

		g_ptr_array_add(lines->sequences, sequence);
		mc_ranges_add(&lines->ranges, start, end, sequence);
	}
	g_array_set_size(rows, 0);
}

static const struct row first_row = { .file = 1, .line = 1 };

static void run_extended(struct mc_lines *lines, struct cursor *program, GArray *rows,
			 struct row *row)
{
	struct cursor operands = take_part(program, read_leb128(program, false));
	unsigned int opcode = read_fixed(&operands, 1);

	if (opcode == DW_LNE_set_address) {
		row->address = read_fixed(&operands, operands.end - operands.at);
	} else if (opcode == DW_LNE_end_sequence) {
		end_sequence(lines, rows, row->address);
		*row = first_row;
	}
}

static void run_standard(struct cursor *program, const struct header *header, unsigned int opcode,
			 struct row *row)
{
	switch (opcode) {
	case DW_LNS_advance_pc:
		row->address += read_leb128(program, false) * header->instruction_size;
		break;
	case DW_LNS_const_add_pc:
		row->address +=
			(255 - header->opcode_base) / header->line_range * header->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += read_fixed(program, 2);
		break;
	case DW_LNS_advance_line:
		row->line += read_leb128(program, true);
		break;
	case DW_LNS_set_file:
		row->file = read_leb128(program, false);
		break;
	default:
		for (unsigned int i = 0; i < header->operand_counts[opcode - 1]; i++)
			read_leb128(program, false);
	}
}

static void run(struct mc_lines *lines, struct cursor *program, const struct header *header)
{
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct row));
	struct row row = first_row;

	while (program->at < program->end) {
		unsigned int opcode = read_fixed(program, 1);

		if (opcode >= header->opcode_base) {
			opcode -= header->opcode_base;
			row.address += opcode / header->line_range * header->instruction_size;
			row.line += header->line_base + opcode % header->line_range;
			add_row(rows, &row);
		} else if (opcode == DW_LNS_copy) {
			add_row(rows, &row);
		} else if (opcode) {
			run_standard(program, header, opcode, &row);
		} else {
			run_extended(lines, program, rows, &row);
		}
	}
}

struct mc_lines *mc_lines_read(const struct mc_line_sections *sections, uint64_t offset,
			       const char *build_folder)
{
	struct mc_lines *lines = g_new0(struct mc_lines, 1);

	lines->sections = sections;
	lines->build_folder = build_folder;
	lines->folders = g_array_new(false, false, sizeof(struct entry));
	lines->files = g_array_new(false, false, sizeof(struct entry));
	lines->sequences = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	if (offset < sections->line.size) {
		struct cursor table = {
			.at = sections->line.bytes + offset,
			.end = sections->line.bytes + sections->line.size,
			.big_endian = sections->big_endian,
		};
		struct header header;

		if (read_header(lines, &table, &header))
			run(lines, &table, &header);
	}
	return lines;
}

void mc_lines_free(struct mc_lines *lines)
{
	if (!lines)
		return;
	mc_ranges_clear(&lines->ranges);
	g_ptr_array_unref(lines->sequences);
	g_array_unref(lines->files);
	g_array_unref(lines->folders);
	g_free(lines);
}

static void prepend_folder(GString *path, const char *folder)
{
	if (path->str[0] == '/' || !folder || !*folder)
		return;
	if (!g_str_has_suffix(folder, "/"))
		g_string_prepend_c(path, '/');
	g_string_prepend(path, folder);
}

static const char *join_path(const struct mc_lines *lines, const struct entry *file)
{
	g_autoptr(GString) path = g_string_new(file->name);
	const struct entry *folders = (const struct entry *)lines->folders->data;

	if (file->folder && file->folder < lines->folders->len)
		prepend_folder(path, folders[file->folder].name);
	prepend_folder(path,
		       lines->folders->len && folders->name ? folders->name : lines->build_folder);
	return g_string_chunk_insert_const(lines->sections->strings, path->str);
}

const char *mc_lines_file(struct mc_lines *lines, uint64_t number)
{
	struct entry *file;

	if (number >= lines->files->len)
		return NULL;
	file = &g_array_index(lines->files, struct entry, number);
	if (!file->path && file->name)
		file->path = join_path(lines, file);
	return file->path;
}

const char *mc_lines_find(struct mc_lines *lines, uint64_t address, unsigned int *line)
{
	const GArray *sequence = mc_ranges_find(&lines->ranges, address);
	const struct row *row;
	const char *file;

	*line = 0;
	if (!sequence)
		return NULL;
	row = &g_array_index(sequence, struct row, 0);
	for (size_t count = sequence->len; count > 1; count -= count / 2)
		if (row[count / 2].address <= address)
			row += count / 2;
	file = mc_lines_file(lines, row->file);
	if (file)
		*line = row->line;
	return file;
}

// SPDX-License-Identifier: MIT
#include "symbols/debug-info.h"

#include <dwarf.h>

#include "symbols/private.h"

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
	GPtrArray *sequences; /* owns the sequences, each a GArray of rows */
	struct mc_ranges ranges;
};

static const char *read_string(struct mc_cursor *cursor)
{
	const char *text = mc_cursor_text(cursor);

	if (text != (const char *)cursor->next)
		mc_cursor_fail(cursor);
	mc_cursor_take(cursor, strlen(text) + 1);
	return text;
}

static const char *string_at(struct mc_cursor section, uint64_t offset)
{
	mc_cursor_take(&section, offset);
	return mc_cursor_text(&section) == (const char *)section.next ? mc_cursor_text(&section)
								      : NULL;
}

/* Returns a number, or sets `text`. */
static uint64_t read_form(const struct mc_lines *lines, struct mc_cursor *cursor,
			  const struct header *header, uint64_t form, const char **text)
{
	static const uint8_t sizes[] = { [DW_FORM_data1] = 1,
					 [DW_FORM_data2] = 2,
					 [DW_FORM_data4] = 4,
					 [DW_FORM_data8] = 8,
					 [DW_FORM_data16] = 16 };

	if (form < G_N_ELEMENTS(sizes) && sizes[form])
		return mc_cursor_number(cursor, sizes[form]);
	if (form == DW_FORM_udata)
		return mc_cursor_uleb(cursor);
	if (form == DW_FORM_string)
		*text = read_string(cursor);
	else if (form == DW_FORM_strp || form == DW_FORM_line_strp)
		*text = string_at(form == DW_FORM_strp ? lines->sections->str
						       : lines->sections->line_str,
				  mc_cursor_number(cursor, header->offset_size));
	else if (form == DW_FORM_block)
		mc_cursor_take(cursor, mc_cursor_uleb(cursor));
	else
		cursor->failed = true;
	return 0;
}

static void read_entries(const struct mc_lines *lines, struct mc_cursor *cursor,
			 const struct header *header, GArray *entries)
{
	unsigned int fields = mc_cursor_number(cursor, 1);
	struct mc_cursor formats = *cursor;
	uint64_t count;

	for (unsigned int i = 0; i < 2 * fields; i++)
		mc_cursor_uleb(cursor);
	for (count = mc_cursor_uleb(cursor); count && fields && !cursor->failed; count--) {
		struct mc_cursor format = formats;
		struct entry entry = { 0 };

		for (unsigned int i = 0; i < fields; i++) {
			uint64_t content = mc_cursor_uleb(&format);
			uint64_t form = mc_cursor_uleb(&format);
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
static void read_old_entries(struct mc_lines *lines, struct mc_cursor *cursor)
{
	struct entry entry = { 0 };

	g_array_append_val(lines->folders, entry);
	g_array_append_val(lines->files, entry);
	while (*(entry.name = read_string(cursor)))
		g_array_append_val(lines->folders, entry);
	while (*(entry.name = read_string(cursor))) {
		entry.folder = mc_cursor_uleb(cursor);
		mc_cursor_uleb(cursor); /* time */
		mc_cursor_uleb(cursor); /* size */
		g_array_append_val(lines->files, entry);
	}
}

/* Narrows `table` to the line program. */
static bool read_header(struct mc_lines *lines, struct mc_cursor *table, struct header *header)
{
	uint64_t size = mc_cursor_number(table, 4);
	struct mc_cursor fields;

	header->offset_size = size == UINT32_MAX ? 8 : 4;
	*table = mc_cursor_take(table, size == UINT32_MAX ? mc_cursor_number(table, 8) : size);
	header->version = mc_cursor_number(table, 2);
	if (header->version < 2 || header->version > 5)
		return false;
	if (header->version == 5)
		mc_cursor_take(table, 2); /* address and segment sizes */
	fields = mc_cursor_take(table, mc_cursor_number(table, header->offset_size));
	header->instruction_size = mc_cursor_number(&fields, 1);
	mc_cursor_take(&fields, header->version >= 4 ? 2 : 1); /* VLIW operations, is_stmt */
	header->line_base = mc_cursor_signed(&fields, 1);
	header->line_range = mc_cursor_number(&fields, 1);
	header->opcode_base = mc_cursor_number(&fields, 1);
	header->operand_counts = mc_cursor_take(&fields, (uint64_t)header->opcode_base - 1).next;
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

static void run_extended(struct mc_lines *lines, struct mc_cursor *program, GArray *rows,
			 struct row *row)
{
	struct mc_cursor operands = mc_cursor_take(program, mc_cursor_uleb(program));
	unsigned int opcode = mc_cursor_number(&operands, 1);

	if (opcode == DW_LNE_set_address) {
		row->address = mc_cursor_number(&operands, operands.left);
	} else if (opcode == DW_LNE_end_sequence) {
		end_sequence(lines, rows, row->address);
		*row = first_row;
	}
}

static void run_standard(struct mc_cursor *program, const struct header *header,
			 unsigned int opcode, struct row *row)
{
	if (opcode == DW_LNS_advance_pc)
		row->address += mc_cursor_uleb(program) * header->instruction_size;
	else if (opcode == DW_LNS_const_add_pc)
		row->address +=
			(255 - header->opcode_base) / header->line_range * header->instruction_size;
	else if (opcode == DW_LNS_fixed_advance_pc)
		row->address += mc_cursor_number(program, 2);
	else if (opcode == DW_LNS_advance_line)
		row->line += mc_cursor_leb(program, true);
	else if (opcode == DW_LNS_set_file)
		row->file = mc_cursor_uleb(program);
	else
		for (unsigned int i = 0; i < header->operand_counts[opcode - 1]; i++)
			mc_cursor_uleb(program);
}

static void run(struct mc_lines *lines, struct mc_cursor *program, const struct header *header)
{
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct row));
	struct row row = first_row;

	while (program->left) {
		unsigned int opcode = mc_cursor_number(program, 1);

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
	struct mc_cursor table = sections->line;
	struct header header;

	lines->sections = sections;
	lines->build_folder = build_folder;
	lines->folders = g_array_new(false, false, sizeof(struct entry));
	lines->files = g_array_new(false, false, sizeof(struct entry));
	lines->sequences = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	mc_cursor_take(&table, offset);
	if (read_header(lines, &table, &header))
		run(lines, &table, &header);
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

// SPDX-License-Identifier: MIT
#include "report/text/terminal.h"

#include <string.h>

#include "common/names.h"

#define GAP 2
#define SHORTEST_OPTIONAL 18
#define SHORTEST_ELIDED 6
/* Other columns make room for an optional one down to this width. */
#define COMFORTABLE 28

struct cell {
	const char *text;
	enum mc_style style;
};

struct mc_table {
	GStringChunk *texts;
	const char *layout;
	size_t columns;
	GArray *cells;
};

struct mc_table *mc_table_new(const char *layout)
{
	struct mc_table *table = g_new(struct mc_table, 1);

	table->texts = g_string_chunk_new(1024);
	table->layout = g_string_chunk_insert(table->texts, layout);
	table->columns = strlen(layout);
	table->cells = g_array_new(FALSE, FALSE, sizeof(struct cell));
	return table;
}

void mc_table_free(struct mc_table *table)
{
	g_array_unref(table->cells);
	g_string_chunk_free(table->texts);
	g_free(table);
}

void mc_table_add(struct mc_table *table, enum mc_style style, const char *text)
{
	g_autofree char *shown = mc_printable(text ?: "");
	struct cell cell = { g_string_chunk_insert(table->texts, shown), style };

	g_array_append_val(table->cells, cell);
}

void mc_table_addf(struct mc_table *table, enum mc_style style, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	mc_table_add(table, style, text);
}

void mc_table_end_line(struct mc_table *table)
{
	while (table->cells->len % table->columns)
		mc_table_add(table, MC_PLAIN, "");
}

static size_t line_width(const struct mc_table *table, const size_t *widths)
{
	size_t total = 0;

	for (size_t i = 0; i < table->columns; i++)
		total += widths[i] ? GAP + widths[i] : 0;
	return total;
}

/* Narrows the widest columns of one sort, until the line fits or all are down to the floor. */
static void narrow(const struct mc_table *table, size_t *widths, size_t room, char sort,
		   size_t floor)
{
	while (line_width(table, widths) > room) {
		size_t *widest = NULL;

		for (size_t i = 0; i < table->columns; i++)
			if (table->layout[i] == sort && widths[i] > (widest ? *widest : floor))
				widest = &widths[i];
		if (!widest)
			return;
		--*widest;
	}
}

static void fit(const struct mc_table *table, size_t *widths, size_t room)
{
	g_autofree size_t *natural = g_memdup2(widths, table->columns * sizeof(*widths));

	narrow(table, widths, room, 'o', SHORTEST_OPTIONAL);
	narrow(table, widths, room, 'e', COMFORTABLE);
	for (size_t i = table->columns; i-- && line_width(table, widths) > room;)
		if (table->layout[i] == 'o')
			widths[i] = 0;
	for (size_t i = 0; i < table->columns; i++)
		if (table->layout[i] == 'e')
			widths[i] = natural[i];
	for (size_t i = table->columns; i-- && line_width(table, widths) > room;)
		if (table->layout[i] == 'd')
			widths[i] = 0;
	narrow(table, widths, room, 'e', SHORTEST_ELIDED);
}

/* The end of a route, if that fits. */
static char *last_step(const char *text, size_t width)
{
	const char *last = g_strrstr(text, " > ");

	return last && strlen("..") + mc_text_width(last) <= width ? g_strconcat("..", last, NULL)
								   : NULL;
}

/* Drops whole items from the end of a list or a route. */
static char *cut_end(const char *text, size_t width)
{
	g_autoptr(GString) kept = g_string_new(text);
	const char *gap;

	if (mc_text_width(text) <= width)
		return g_strdup(text);
	while (mc_text_width(kept->str) + strlen(" ..") > width) {
		gap = g_strrstr(kept->str, ", ") ?: g_strrstr(kept->str, " > ");
		if (!gap)
			return last_step(text, width) ?: mc_elide_name(kept->str, width);
		g_string_truncate(kept, gap - kept->str);
	}
	return g_strconcat(kept->str, " ..", NULL);
}

static void print_line(const struct mc_table *table, const struct cell *cells, const size_t *widths,
		       const struct mc_terminal *terminal)
{
	size_t owed = 0; /* Spaces are written only before text, so that no line ends in them. */

	for (size_t i = 0; i < table->columns; i++) {
		g_autofree char *text = table->layout[i] == 'o'
						? cut_end(cells[i].text, widths[i])
						: mc_elide_name(cells[i].text, widths[i]);
		size_t spare = widths[i] - mc_text_width(text);
		size_t before = strchr("rd", table->layout[i]) ? spare : 0;

		owed += widths[i] ? GAP + before : 0;
		if (*text) {
			fprintf(terminal->out, "%*s", (int)owed, "");
			mc_put(terminal, cells[i].style, text);
			owed = 0;
		}
		owed += spare - before;
	}
	fputc('\n', terminal->out);
}

void mc_table_print(const struct mc_table *table, const struct mc_terminal *terminal)
{
	size_t *widths = g_new0(size_t, table->columns);
	const struct cell *cells = (const struct cell *)table->cells->data;

	for (size_t i = 0; i < table->cells->len; i++) {
		size_t width = mc_text_width(cells[i].text);

		widths[i % table->columns] = MAX(widths[i % table->columns], width);
	}
	if (terminal->width)
		fit(table, widths, terminal->width);
	for (size_t i = 0; i + table->columns <= table->cells->len; i += table->columns)
		print_line(table, &cells[i], widths, terminal);
	g_free(widths);
}

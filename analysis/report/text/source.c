// SPDX-License-Identifier: MIT
/* --list: source lines, each with what it cost by itself and through what it calls. */
#include <string.h>
#include <sys/stat.h>

#include "report/text/view.h"

#define CONTEXT_LINES 3
#define TAB_WIDTH 8
#define LARGEST_SOURCE (64 << 20)

struct line {
	const char *file;
	uint32_t number;
	const struct mc_module *module;
	uint64_t self;
	uint64_t inclusive;
	bool estimated;
	const struct mc_row *last_row; /* so that recursion counts a row once */
};

static int compare_lines(const void *first, const void *second, void *unused G_GNUC_UNUSED)
{
	const struct line *a = first, *b = second;

	if (a->file != b->file)
		return strcmp(a->file, b->file);
	return MC_COMPARE(a->number, b->number);
}

static uint32_t is_listed(void *list, const struct mc_frame *frame)
{
	return frame->file && frame->line && mc_frame_matches(frame, list);
}

static void add_row(GTree *lines, struct mc_fold *listed, const struct mc_row *row,
		    enum mc_metric metric)
{
	uint64_t value = row->metrics[metric];

	mc_for_each_node(node, listed->profile, value ? row->stack.node : 0) {
		const struct mc_frame *frame = mc_row_frame(row, node);
		struct line key = { frame->file, frame->line, .module = frame->module }, *line;

		/* None of the remaining frames is listed. */
		if (!mc_fold_node(listed, node))
			return;
		if (!mc_fold_frame(listed, frame))
			continue;
		line = g_tree_lookup(lines, &key);
		if (!line) {
			line = g_memdup2(&key, sizeof(key));
			g_tree_insert(lines, line, line);
		}
		if (node == (row->blame ?: row->stack.node))
			line->self = mc_metric_combine(metric, line->self, value);
		if (line->last_row != row)
			line->inclusive = mc_metric_combine(metric, line->inclusive, value);
		line->last_row = row;
		line->estimated |= row->estimated;
	}
}

static int64_t time_of(const struct stat *status)
{
	return status->st_mtim.tv_sec * INT64_C(1000000000) + status->st_mtim.tv_nsec;
}

/* The latest that the module can have been built: its file may have been replaced since. */
static int64_t build_time(const struct mc_profile *profile, const struct mc_module *module)
{
	int64_t recorded_ns = profile->end_ns ?: INT64_MAX;
	struct stat status;

	return module && !stat(module->path, &status) ? MIN(recorded_ns, time_of(&status))
						      : recorded_ns;
}

/* A binary may name anything as its source, a device or a pipe included. */
static char **read_lines(const char *path, int64_t *modified_ns)
{
	g_autofree char *text = NULL;
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_size > LARGEST_SOURCE ||
	    !g_file_get_contents(path, &text, NULL, NULL))
		return NULL;
	*modified_ns = time_of(&status);
	return g_strsplit(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), "\n", 0);
}

/* Tries ever shorter ends of the path under the folder. */
static char **read_under(const char *folder, const char *file, int64_t *modified_ns)
{
	char **lines = NULL;

	for (const char *end = file; !lines && end && *end; end = strchr(end + 1, '/')) {
		g_autofree char *path = g_build_filename(folder, end, NULL);

		lines = read_lines(path, modified_ns);
	}
	return lines;
}

static char **read_source(const struct mc_options *options, const char *file, int64_t *modified_ns)
{
	char **lines = NULL;

	for (char **list = options->source_path; !lines && list && *list; list++) {
		g_auto(GStrv) folders = g_strsplit(*list, ":", 0);

		for (char **folder = folders; !lines && *folder; folder++)
			lines = read_under(*folder, file, modified_ns);
	}
	return lines ?: read_lines(file, modified_ns);
}

static void add_text(struct mc_table *table, const char *text, enum mc_style style, size_t room)
{
	g_autoptr(GString) shown = g_string_new(NULL);

	for (; *text; text++) {
		if (*text != '\t')
			g_string_append_c(shown, *text);
		else
			g_string_append_printf(shown, "%*s",
					       (int)(TAB_WIDTH - shown->len % TAB_WIDTH), "");
	}
	/* Code reads better cut at its end than in its middle. */
	if (room && shown->len > room && g_utf8_validate(shown->str, -1, NULL))
		g_string_truncate(shown, g_utf8_prev_char(shown->str + room) - shown->str);
	mc_table_add(table, style, g_strchomp(shown->str));
}

static void add_cost(struct mc_table *table, enum mc_metric metric, uint64_t value, bool estimated)
{
	mc_table_add(table, MC_BOLD, value ? mc_amount(metric, value, estimated).text : NULL);
}

static const struct line *line_at(GTreeNode *node, const char *file)
{
	const struct line *line = node ? g_tree_node_key(node) : NULL;

	return line && line->file == file ? line : NULL;
}

/* Writes the file of this line, and returns the first line of the next file. */
static GTreeNode *write_file(const struct mc_view *view, GTreeNode *node, enum mc_metric metric)
{
	const struct line *first = g_tree_node_key(node);
	const char *file = first->file;
	int64_t modified_ns = 0;
	g_auto(GStrv) text = read_source(view->options, file, &modified_ns);
	uint64_t length = text ? g_strv_length(text) : 0, next = 1;
	size_t room = view->terminal.width > 64 ? view->terminal.width - 30 : 0;
	g_autoptr(mc_table) table = mc_table_new("rrre");

	mc_table_add(table, MC_DIM, "self");
	mc_table_add(table, MC_DIM, "inclusive");
	mc_table_end_line(table);
	for (const struct line *line; (line = line_at(node, file));) {
		const struct line *following = line_at(node = g_tree_node_next(node), file);
		uint64_t from = MAX(next + CONTEXT_LINES, line->number) - CONTEXT_LINES;
		uint64_t to = (uint64_t)line->number + CONTEXT_LINES;

		if (from > next && next > 1 && text) {
			mc_table_add(table, MC_DIM, "..");
			mc_table_end_line(table);
		}
		for (next = from; next <= to && !(following && next == following->number); next++) {
			bool costly = next == line->number;

			if (!costly && next >= length)
				continue;
			add_cost(table, metric, costly ? line->self : 0, line->estimated);
			add_cost(table, metric, costly ? line->inclusive : 0, line->estimated);
			mc_table_addf(table, MC_DIM, "%u", (unsigned int)next);
			add_text(table, next <= length ? text[next - 1] : "",
				 costly ? MC_NAME : MC_PLAIN, room);
		}
	}
	mc_paragraph(&view->terminal, MC_PLAIN, "  ", "%s%s", file,
		     text ? "" : " can't be read: name its folder with --source-path");
	if (text && modified_ns > build_time(view->profile, first->module))
		mc_paragraph(
			&view->terminal, MC_NOTE, "  Warning: ",
			"This file is newer than the recorded build, so costs may be beside the "
			"wrong lines. Give that build's source with --source-path.");
	mc_table_print(table, &view->terminal);
	return node;
}

void mc_write_source(const struct mc_view *view, const struct mc_section *section)
{
	g_autoptr(GTree) lines = g_tree_new_full(compare_lines, NULL, g_free, NULL);
	g_auto(mc_fold)
		listed = { view->profile, is_listed, mc_fold_any, .data = view->options->list };

	mc_for_each_row(row, section->all->rows)
		add_row(lines, &listed, row, section->order.metric);
	if (!g_tree_nnodes(lines))
		return;
	mc_write_headline(view, section, NULL);
	for (GTreeNode *node = g_tree_node_first(lines); node;)
		node = write_file(view, node, section->order.metric);
}

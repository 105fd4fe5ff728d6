// SPDX-License-Identifier: MIT
#include "report/top/screen.h"

#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>

#include "common/names.h"
#include "report/text/view.h"

#define HEAD_LINES 3
#define ESCAPE 27
#define ESCAPE_DELAY_MS 50
#define CONTROL(letter) ((letter)&0x1f)

enum column {
	BY_BYTES,
	BY_CALLS,
	BY_TIME,
	BY_TOTAL,
	COLUMNS
};

static const char *const headings[COLUMNS] = { "bytes/s", "calls/s", "time/s", "total" };
static const enum mc_metric metrics[COLUMNS] = { MC_METRIC_BYTES, MC_METRIC_CALLS,
						 MC_METRIC_TIME_NS, MC_METRIC_BYTES };

struct mc_screen {
	FILE *terminal;
	SCREEN *curses;
	char *title;
	struct mc_view view;
	const struct mc_rates *rates;
	bool ended;

	enum memcaller_kind kind;
	enum column sort;
	GPtrArray *callers; /* struct mc_group, ranked */
	unsigned int selected;
	char *followed; /* the key of the caller that the user chose, which keeps the selection */
	bool stack_open;
	unsigned int first_line; /* of the list, or of the stack, after scrolling */
};

static uint64_t total_of(const struct mc_group *caller)
{
	uint64_t total = 0;

	mc_for_each(const struct mc_rate, rate, caller->rows)
		total += rate->row.kind == MEMCALLER_KIND_KERNEL ? rate->total_calls
								 : rate->total_bytes;
	return total;
}

/* Callers that are idle now keep the order of their totals. */
static int compare_callers(const void *first, const void *second, void *sort)
{
	const struct mc_group *a = *(void *const *)first, *b = *(void *const *)second;

	if (*(enum column *)sort != BY_TOTAL && a->value != b->value)
		return a->value > b->value ? -1 : 1;
	return MC_COMPARE(total_of(b), total_of(a));
}

static void rank(struct mc_screen *screen)
{
	struct mc_order order = *MC_ORDER(metrics[screen->sort], MC_KEY_LINE);
	g_autoptr(GPtrArray) rows = g_ptr_array_new();

	for (unsigned int i = 0; screen->rates && i < screen->rates->rates->len; i++) {
		struct mc_rate *rate = &g_array_index(screen->rates->rates, struct mc_rate, i);

		if (rate->row.kind == screen->kind)
			g_ptr_array_add(rows, &rate->row);
	}
	g_clear_pointer(&screen->callers, g_ptr_array_unref);
	order.full_names = screen->view.options->full_names;
	screen->callers = mc_group_rows(rows, &order);
	g_ptr_array_sort_with_data(screen->callers, compare_callers, &screen->sort);
	screen->selected = 0;
	for (unsigned int i = 0; i < screen->callers->len; i++)
		if (!g_strcmp0(((struct mc_group *)screen->callers->pdata[i])->key,
			       screen->followed))
			screen->selected = i;
}

static void put_line(int line, attr_t attributes, const char *text)
{
	g_autofree char *shown = mc_printable(text), *fitted = mc_elide(shown, MAX(COLS, 1));

	attrset(attributes);
	mvhline(line, 0, ' ' | attributes, COLS);
	mvaddstr(line, 0, fitted);
	attrset(A_NORMAL);
}

static char **lines_of(const struct mc_table *table)
{
	char *text = NULL, **lines;
	size_t size;
	struct mc_terminal page = { .out = open_memstream(&text, &size), .width = MAX(COLS, 1) };

	if (page.out) {
		mc_table_print(table, &page);
		fclose(page.out);
	}
	lines = g_strsplit(text ?: "", "\n", 0);
	free(text);
	return lines;
}

/* The table's first line is its heading. */
static void put_table(const struct mc_table *table, int highlighted)
{
	g_auto(GStrv) lines = lines_of(table);

	for (int i = 0; lines[i] && HEAD_LINES - 1 + i < LINES - 1; i++)
		put_line(HEAD_LINES - 1 + i,
			 !i		    ? A_BOLD
			 : i == highlighted ? A_REVERSE
					    : A_NORMAL,
			 lines[i]);
}

static unsigned int body_lines(void)
{
	return MAX(LINES - HEAD_LINES - 1, 1);
}

static void add_caller(struct mc_table *table, const struct mc_screen *screen,
		       const struct mc_group *caller)
{
	enum mc_metric total =
		screen->kind == MEMCALLER_KIND_KERNEL ? MC_METRIC_CALLS : MC_METRIC_BYTES;

	for (enum column column = 0; column < BY_TOTAL; column++)
		mc_table_add(table, MC_PLAIN,
			     mc_amount(metrics[column], caller->metrics[metrics[column]],
				       caller->estimated)
				     .text);
	mc_table_add(table, MC_PLAIN, mc_amount(total, total_of(caller), caller->estimated).text);
	mc_add_caller(table, &screen->view, caller->heaviest, true);
	mc_table_add(table, MC_PLAIN, mc_row_route(caller->heaviest));
}

static void draw_callers(struct mc_screen *screen)
{
	g_autoptr(mc_table) table = mc_table_new("rrrreeo");
	unsigned int *first = &screen->first_line;

	*first = CLAMP(*first, MAX(screen->selected + 1, body_lines()) - body_lines(),
		       screen->selected);
	for (enum column column = 0; column < COLUMNS; column++)
		mc_table_addf(table, MC_PLAIN, "%s%s", column == screen->sort ? "*" : " ",
			      headings[column]);
	mc_table_add(table, MC_PLAIN, "caller");
	mc_table_add(table, MC_PLAIN, NULL);
	mc_table_add(table, MC_PLAIN, "via");
	for (unsigned int i = *first; i < MIN(screen->callers->len, *first + body_lines()); i++)
		add_caller(table, screen, screen->callers->pdata[i]);
	put_table(table, screen->callers->len ? (int)(screen->selected - *first + 1) : 0);
	if (!screen->callers->len)
		put_line(HEAD_LINES, A_NORMAL,
			 screen->rates ? "  No calls of this kind."
				       : "  Waiting for the first totals.");
}

static void draw_stack(struct mc_screen *screen)
{
	const struct mc_group *caller = screen->callers->pdata[screen->selected];
	const struct mc_row *row = caller->heaviest;
	g_autoptr(mc_table) table = mc_table_new("lee");
	unsigned int depth = 0;

	mc_for_each_node(node, row->tags->profile, row->stack.node)
		depth++;
	screen->first_line = MIN(screen->first_line, MAX(depth, body_lines()) - body_lines());
	mc_table_add(table, MC_PLAIN, NULL);
	mc_table_addf(table, MC_PLAIN, "%s, called from", row->tags->op ?: "?");
	mc_table_addf(table, MC_PLAIN, "(busiest of %u stack%s)", caller->rows->len,
		      mc_plural(caller->rows->len));
	depth = 0;
	mc_for_each_node(node, row->tags->profile, row->stack.node) {
		const struct mc_frame *frame = mc_node_frame(row->tags->profile, node);

		if (depth++ < screen->first_line)
			continue;
		mc_table_add(table, MC_PLAIN, node == row->caller ? ">" : " ");
		mc_table_add(table, MC_PLAIN,
			     mc_frame_name(frame, screen->view.options->full_names));
		mc_table_add(table, MC_PLAIN, mc_frame_place(frame, true));
	}
	put_table(table, 0);
}

static bool has_kind(const struct mc_screen *screen, enum memcaller_kind kind)
{
	unsigned int recorded = screen->view.profile ? screen->view.profile->kinds : 0;

	return (screen->view.options->kinds ?: recorded ?: MC_ALL_KINDS) & MC_KIND_BIT(kind);
}

static void draw_head(const struct mc_screen *screen)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const struct mc_profile *profile = screen->view.profile;

	g_string_printf(text, "memcaller top: %s", screen->title);
	if (profile)
		g_string_append_printf(
			text, ", %s",
			mc_duration(MAX(profile->end_ns - profile->begin_ns, 0)).text);
	if (profile && profile->lost_events)
		g_string_append_printf(text, ", %s EVENTS LOST",
				       mc_count(profile->lost_events).text);
	else if (profile && screen->ended && !profile->complete)
		g_string_append(text, ", INCOMPLETE");
	g_string_append(text, screen->ended ? ", ended: rates are averages" : "");
	put_line(0, A_BOLD, text->str);
	g_string_assign(text, "kind:");
	for (enum memcaller_kind kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
		if (has_kind(screen, kind))
			g_string_append_printf(text, kind == screen->kind ? " [%s]" : "  %s ",
					       memcaller_kind_name(kind));
	put_line(1, A_NORMAL, text->str);
}

static void draw(struct mc_screen *screen)
{
	screen->stack_open &= screen->callers->len > 0;
	erase();
	draw_head(screen);
	if (screen->stack_open)
		draw_stack(screen);
	else
		draw_callers(screen);
	put_line(LINES - 1, A_REVERSE,
		 screen->stack_open ? " Up/Down scroll   Enter back   q quit"
				    : " k kind   s sort   Up/Down select   Enter stack   q quit");
	refresh();
}

static void start_over(struct mc_screen *screen)
{
	g_clear_pointer(&screen->followed, g_free);
	screen->stack_open = false;
	screen->first_line = 0;
	rank(screen);
}

static void change_kind(struct mc_screen *screen, int step)
{
	for (int tried = 0; tried < MEMCALLER_KIND_COUNT; tried++) {
		screen->kind = (screen->kind + MEMCALLER_KIND_COUNT + step) % MEMCALLER_KIND_COUNT;
		if (has_kind(screen, screen->kind))
			break;
	}
	if (screen->kind == MEMCALLER_KIND_KERNEL && screen->sort == BY_BYTES)
		screen->sort = BY_CALLS;
	start_over(screen);
}

static void move_by(struct mc_screen *screen, int lines)
{
	if (screen->stack_open) {
		screen->first_line = MAX((int)screen->first_line + lines, 0);
	} else if (screen->callers->len) {
		screen->selected =
			CLAMP((int)screen->selected + lines, 0, (int)screen->callers->len - 1);
		g_free(screen->followed);
		screen->followed = g_strdup(
			((struct mc_group *)screen->callers->pdata[screen->selected])->key);
	}
}

static void act_on(struct mc_screen *screen, int key)
{
	switch (key) {
	case 'k':
	case '\t':
	case KEY_RIGHT:
		return change_kind(screen, 1);
	case 'K':
	case KEY_BTAB:
	case KEY_LEFT:
		return change_kind(screen, -1);
	case 's':
		screen->sort = (screen->sort + 1) % COLUMNS;
		return start_over(screen);
	case KEY_UP:
	case KEY_DOWN:
		return move_by(screen, key == KEY_UP ? -1 : 1);
	case KEY_PPAGE:
	case KEY_NPAGE:
		return move_by(screen, (key == KEY_PPAGE ? -1 : 1) * (int)body_lines());
	case '\r':
	case '\n':
	case KEY_ENTER:
	case ESCAPE:
		move_by(screen, 0);
		screen->stack_open = !screen->stack_open && key != ESCAPE;
		screen->first_line = 0;
		return;
	case CONTROL('l'):
		clearok(stdscr, TRUE);
	}
}

bool mc_screen_wait(struct mc_screen *screen, int milliseconds)
{
	struct pollfd terminal = { .fd = fileno(screen->terminal), .events = POLLIN };

	if (poll(&terminal, 1, milliseconds) > 0 && terminal.revents & (POLLHUP | POLLERR))
		return false;
	for (int key; (key = getch()) != ERR; draw(screen)) {
		if (key == 'q' || key == CONTROL('c'))
			return false;
		act_on(screen, key);
	}
	return true;
}

void mc_screen_show(struct mc_screen *screen, const struct mc_profile *profile,
		    const struct mc_rates *rates, bool ended)
{
	screen->view.profile = profile;
	screen->rates = rates;
	screen->ended = ended;
	if (!has_kind(screen, screen->kind))
		change_kind(screen, 1);
	rank(screen);
	draw(screen);
}

static bool start_curses(struct mc_screen *screen, GError **error)
{
	screen->terminal = fopen("/dev/tty", "r+e");
	if (!screen->terminal)
		return mc_fail(error, "top needs a terminal (%s): in a script, use 'memcaller run'",
			       g_strerror(errno));
	screen->curses = newterm(NULL, screen->terminal, screen->terminal);
	if (!screen->curses) {
		fclose(screen->terminal);
		return mc_fail(error, "the terminal type '%s' is unknown: set TERM, to xterm say",
			       g_getenv("TERM") ?: "");
	}
	/* Ctrl-C is a key, so that it can't end the recording before the screen is put back. */
	raw();
	noecho();
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	return true;
}

struct mc_screen *mc_screen_open(const char *title, const struct mc_options *options,
				 GError **error)
{
	struct mc_screen opened = { .view.options = options }, *screen;

	while (options->metric >= 0 && (int)metrics[opened.sort] != options->metric) {
		if (++opened.sort == BY_TOTAL) {
			mc_fail(error, "--metric: top ranks by bytes, calls or time");
			return NULL;
		}
	}
	if (!start_curses(&opened, error))
		return NULL;
	screen = g_memdup2(&opened, sizeof(opened));
	screen->title = g_strdup(title);
	mc_screen_show(screen, NULL, NULL, false);
	return screen;
}

void mc_screen_close(struct mc_screen *screen)
{
	endwin();
	delscreen(screen->curses);
	fclose(screen->terminal);
	g_ptr_array_unref(screen->callers);
	g_free(screen->followed);
	g_free(screen->title);
	g_free(screen);
}

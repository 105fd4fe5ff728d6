// SPDX-License-Identifier: MIT
#include "report/text/terminal.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/names.h"

#define USUAL_WIDTH 80
#define PARAGRAPH_WIDTH 110
#define LONGEST_HANGING_LABEL 12

static size_t width_of(FILE *out)
{
	struct winsize size;

	if (ioctl(fileno(out), TIOCGWINSZ, &size))
		return 0;
	return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

struct mc_terminal mc_terminal_for(FILE *out, size_t width, const char *color)
{
	const char *no_color = g_getenv("NO_COLOR");
	bool welcome = isatty(fileno(out)) && g_strcmp0(g_getenv("TERM"), "dumb") &&
		       !(no_color && *no_color);

	return (struct mc_terminal){
		.out = out,
		.width = width ? width : width_of(out),
		.color = !g_strcmp0(color, "always") || (welcome && g_strcmp0(color, "never")),
	};
}

void mc_put(const struct mc_terminal *terminal, enum mc_style style, const char *text)
{
	static const char *const codes[] = {
		[MC_BOLD] = "1",  [MC_DIM] = "2",  [MC_NAME] = "36",
		[MC_GOOD] = "32", [MC_BAD] = "31", [MC_NOTE] = "33",
	};
	g_autofree char *shown = mc_printable(text);

	if (terminal->color && style != MC_PLAIN && *shown)
		fprintf(terminal->out, "\033[%sm%s\033[0m", codes[style], shown);
	else
		fputs(shown, terminal->out);
}

/* The room that a unit needs after its number, so that no line breaks between them. */
static size_t unit_width(const char *word)
{
	static const char *const units[] = { "B",  "KiB", "MiB", "GiB", "TiB",
					     "ns", "us",  "ms",	 "s",	NULL };
	g_autofree char *bare = word ? g_strndup(word, strcspn(word, ",;:.)")) : NULL;

	return bare && g_strv_contains(units, bare) ? 1 + strlen(word) : 0;
}

static void put_wrapped(const struct mc_terminal *terminal, const char *text, size_t column)
{
	size_t width = terminal->width ? terminal->width : PARAGRAPH_WIDTH;
	size_t indent = column <= LONGEST_HANGING_LABEL ? column : 2;
	g_auto(GStrv) words = g_strsplit(text, " ", -1);

	for (char **word = words; *word; word++) {
		size_t length = mc_text_width(*word), gap = word != words;

		if (column > indent && column + gap + length + unit_width(word[1]) > width) {
			fprintf(terminal->out, "\n%*s", (int)indent, "");
			column = indent;
			gap = 0;
		}
		fprintf(terminal->out, "%*s%s", (int)gap, "", *word);
		column += gap + length;
	}
	fputc('\n', terminal->out);
}

void mc_paragraph(const struct mc_terminal *terminal, enum mc_style style, const char *label,
		  const char *format, ...)
{
	g_autofree char *text = NULL, *reworded = NULL, *shown = NULL,
			*shown_label = mc_printable(label);
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	reworded = terminal->reword ? terminal->reword(text) : NULL;
	shown = mc_printable(reworded ?: text);
	mc_put(terminal, style, shown_label);
	put_wrapped(terminal, shown, mc_text_width(shown_label));
}

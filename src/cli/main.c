/* SPDX-License-Identifier: MIT */
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "cli/commands.h"
#include "record/target/program.h"

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
};

static const struct command commands[] = {
#ifdef HAVE_ANALYSIS
	{ "run", mc_cmd_run, "record a command, then report" },
#endif
	{ "record", mc_cmd_record, "record a command in a trace" },
	{ "exec", mc_cmd_exec, "emit a command's totals into your own LTTng sessions" },
#ifdef HAVE_ANALYSIS
	{ "report", mc_cmd_report, "report on traces" },
	{ "diff", mc_cmd_diff, "compare two traces, and fail if a caller grew" },
	{ "top", mc_cmd_top, "watch the top callers of a running program" },
	{ "bundle", mc_cmd_bundle, "keep the names that a trace needs with it" },
#endif
	{ "doctor", mc_cmd_doctor, "say what works on this machine, and how to get the rest" },
	{ NULL, NULL, NULL },
};

static void print_usage(FILE *out)
{
	fputs("Usage: memcaller COMMAND [OPTION...]\n\n"
	      "Finds the code behind a program's copies, allocations, mappings, I/O and faults.\n\n"
	      "Commands:\n",
	      out);
	for (const struct command *command = commands; command->name; command++)
		fprintf(out, "  %-8s %s\n", command->name, command->summary);
	fputs("\n'memcaller COMMAND --help' lists a command's options.\n", out);
}

static int dispatch(int argc, char **argv)
{
	for (const struct command *command = commands; command->name; command++) {
		if (strcmp(command->name, argv[0]) == 0) {
			g_autofree char *name = g_strconcat("memcaller ", command->name, NULL);
			int status;

			g_set_prgname(name);
			mc_log("%s, version " PACKAGE_VERSION, name);
			status = command->run(argc, argv);
			if (status < 0)
				mc_signals_die_by(-status);
			return status;
		}
	}
#ifdef HAVE_ANALYSIS
	mc_complain("'%s' is not a command. To profile a program: memcaller run -- PROGRAM\n"
		    "See 'memcaller --help'.",
		    argv[0]);
#else
	mc_complain("'%s' is not a command of this build, which only records. Read traces with a "
		    "full installation.\nSee 'memcaller --help'.",
		    argv[0]);
#endif
	return EXIT_ERROR;
}

int main(int argc, char **argv)
{
	/* Only the character set: numbers in reports must not follow the locale. */
	setlocale(LC_CTYPE, "");
	/* The programs that we start may change folders, and must still find the same file. */
	if (mc_log_path())
		g_setenv(MC_LOG_VARIABLE, mc_log_path(), true);
	if (argc < 2) {
		print_usage(stderr);
		return EXIT_ERROR;
	}
	if (strcmp(argv[1], "help") == 0 && argc > 2)
		return dispatch(2, (char *[]){ argv[2], "--help", NULL });
	if (g_strv_contains((const char *[]){ "help", "--help", "-h", NULL }, argv[1])) {
		print_usage(stdout);
		return 0;
	}
	if (g_strv_contains((const char *[]){ "--version", "-V", NULL }, argv[1])) {
		puts(PACKAGE_STRING);
		return 0;
	}
	return dispatch(argc - 1, argv + 1);
}

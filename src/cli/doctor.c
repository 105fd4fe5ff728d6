/* SPDX-License-Identifier: MIT */
/* Says what works here. Where it can, it finds out by trying. */
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "common/units.h"
#include "record/system.h"
#include "record/samplers/samplers.h"
#include "unwind/arch.h"

#ifdef HAVE_ANALYSIS
#include "report/report.h"
#endif

#define LINE_WIDTH 100
#define INDENT 21
#define TRIAL_OPTION "be-recorded"
#define ROOMY_SHM (UINT64_C(256) << 20)

/* The kinds that the preload counts, which the trial recording tests. */
#define PRELOAD_KINDS ((1U << MEMCALLER_KIND_FAULT) - 1)

struct trial {
	bool recorded;
	GString *remarks;
	GError *unreadable;
};

static void say(const char *verdict, const char *subject, const char *text)
{
	g_auto(GStrv) words = g_strsplit_set(text, " \n", 0);
	size_t column = printf("%-8s %-*s", verdict, INDENT - 10, subject);

	for (char **word = words; *word; word++) {
		if (column > INDENT && column + 1 + strlen(*word) > LINE_WIDTH)
			column = printf("\n%*s", INDENT - 1, "") - 1;
		if (**word)
			column += printf(" %s", *word);
	}
	putchar('\n');
}

/* A build that only records can't decode events, but it can find the trial's command in one. */
static bool events_arrived(const char *folder)
{
	g_autofree char *pattern = g_build_filename(folder, "ust/uid/*/*/*_[0-9]*", NULL);
	bool arrived = false;
	glob_t streams;

	if (glob(pattern, 0, NULL, &streams) != 0)
		return false;
	for (size_t i = 0; !arrived && i < streams.gl_pathc; i++) {
		g_autofree char *bytes = NULL;
		size_t size;

		arrived = g_file_get_contents(streams.gl_pathv[i], &bytes, &size, NULL) &&
			  memmem(bytes, size, TRIAL_OPTION, strlen(TRIAL_OPTION));
	}
	globfree(&streams);
	return arrived;
}

#ifdef HAVE_ANALYSIS
static void read_back(const char *folder, GError **error)
{
	g_autoptr(mc_options_t) options = mc_options_new();
	g_autoptr(mc_profile_t) profile =
		mc_load_profile((const char *[]){ folder, NULL }, options, error);

	if (profile && !profile->rows->len)
		mc_fail(error, "The trial's trace holds none of its calls.");
}
#else
static void read_back(const char *folder G_GNUC_UNUSED, GError **error)
{
	mc_fail(error, "This build only records. Read its traces with a full installation.");
}
#endif

static bool note_trial(const char *folder, const struct mc_warnings *warnings, void *data)
{
	struct trial *trial = data;

	trial->recorded = !mc_warnings_are_lossy(warnings);
	for (unsigned int i = 0; i < warnings->count; i++)
		g_string_append_printf(trial->remarks, "%s ", warnings->items[i].text);
	if (trial->recorded && !events_arrived(folder)) {
		g_string_append(trial->remarks,
				"LTTng's daemons ran, but no event reached the trace. Check that "
				"LTTng-UST and LTTng-tools are of the same release.");
		trial->recorded = false;
	}
	if (trial->recorded)
		read_back(folder, &trial->unreadable);
	return true;
}

static bool check_recording(void)
{
	g_autoptr(GString) remarks = g_string_new(NULL);
	struct trial trial = { .remarks = remarks };
	struct mc_launch_options options = mc_launch_defaults;

	options.collector.kinds = PRELOAD_KINDS;
	options.destination = MC_TO_TEMPORARY_FOLDER;
	options.keep_descriptors = true;
	options.command = (char *[]){ "/proc/self/exe", "doctor", "--" TRIAL_OPTION, NULL };
	if (mc_launch(&options, note_trial, &trial) != 0 || !trial.recorded) {
		say("no", "recording",
		    remarks->len ? remarks->str : "A trial failed: standard error says why.");
		return false;
	}
	say("yes", "recording", "A private session daemon recorded a trial program.");
	say("yes", "copy fill",
	    "Calls that reach libc. For inlined ones, build with memcaller-inline.");
	say("yes", "heap", "Every allocator that the dynamic loader can interpose.");
	say(remarks->len ? "partly" : "yes", "map io",
	    remarks->len ? remarks->str : "libc's own calls included.");
	if (trial.unreadable)
		say("no", "reports", trial.unreadable->message);
	else if (MC_GREATEST_MIP >= 1)
		say("yes", "reports", "Of CTF 1.8 and CTF 2.");
	else
		say("yes", "reports",
		    "Of CTF 1.8. With LTTng 2.15 or later, give your own sessions --trace-format=ctf-1.8.");
	g_clear_error(&trial.unreadable);
	return true;
}

static void check_sampling(enum memcaller_kind kind, const char *usage)
{
	g_autofree char *obstacle = mc_perf_obstacle(kind);

	say(obstacle ? "no" : "yes", memcaller_kind_name(kind), obstacle ?: usage);
}

static void check_program(const char *name, const char *subject, const char *use,
			  const char *package)
{
	g_autofree char *path = g_find_program_in_path(name);
	g_autofree char *text =
		path ? g_strdup_printf("%s, for %s.", path, use)
		     : g_strdup_printf("%s isn't in PATH, and is needed for %s. On Debian: "
				       "apt-get install %s",
				       name, use, package);

	say(path ? "yes" : "no", subject, text);
}

static void check_buffer_room(void)
{
	uint64_t room = mc_free_room("/dev/shm");
	g_autofree char *text = g_strdup_printf(
		"/dev/shm has %s free, so buffers may be smaller and the program slower. In Docker, pass --shm-size=256m.",
		mc_bytes(room).text);

	if (room >= ROOMY_SHM)
		say("yes", "--calls", "/dev/shm has room for full-size buffers.");
	else
		say("partly", "--calls", text);
}

static void check_unwinder(void)
{
	if (MC_ARCH_HAS_RULES)
		say("yes", "stacks",
		    "Each is walked once, by " MC_ARCH_NAME "'s rules, and remembered.");
	else
		say("partly", "stacks",
		    "This build has no rules for the CPU, so libgcc walks the stack at every call. "
		    "That is slow, and needs code built with -funwind-tables.");
}

static bool examine(void)
{
	g_autofree char *limits = mc_perf_limits();
	bool records = check_recording();

	check_unwinder();
	check_sampling(MEMCALLER_KIND_FAULT, "Page faults, with the code and the memory's owner.");
	check_sampling(MEMCALLER_KIND_KERNEL, "With --kernel.");
	check_sampling(MEMCALLER_KIND_ACCESS, "With --accesses.");
	check_buffer_room();
	check_program("lttng-relayd", "live", "top and record --live", "lttng-tools");
#ifdef HAVE_ANALYSIS
	check_program("babeltrace2", "babeltrace2", "the stock way to run the sink", "babeltrace2");
#endif
	printf("\n%s\n", limits);
	return records;
}

int mc_cmd_doctor(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	gboolean be_recorded = false;
	const GOptionEntry entries[] = {
		{ TRIAL_OPTION, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &be_recorded, NULL,
		  NULL },
		{ 0 },
	};

	g_option_context_set_summary(context,
				     "Says what works on this machine, and how to get the rest.\n"
				     "Exits 1 if nothing can be recorded.");
	g_option_context_add_main_entries(context, entries, NULL);
	if (!mc_parse_options(context, &argc, &argv))
		return EXIT_ERROR;
	if (argc > 1) {
		mc_complain("doctor takes no arguments, and '%s' is one.", argv[1]);
		return EXIT_ERROR;
	}
	return be_recorded || examine() ? 0 : 1;
}

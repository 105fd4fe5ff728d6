/* SPDX-License-Identifier: MIT */
/* memcaller record and memcaller exec. */

#include <fcntl.h>
#include <grp.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"

#define KIND(name) (1U << MEMCALLER_KIND_##name)
#define DEFAULT_KINDS (KIND(COPY) | KIND(FILL) | KIND(HEAP) | KIND(MAP) | KIND(IO) | KIND(FAULT))
#define SHORTEST_INTERVAL_S 0.01
#define LONGEST_INTERVAL_S 86400.0

static bool parse_depth(void *field, const char *text, GError **error)
{
	return mc_parse_int(text, 1, MEMCALLER_MAX_DEPTH, field, error);
}

static bool parse_interval(void *field, const char *text, GError **error)
{
	double seconds = mc_parse_number(text, "s");

	if (!(seconds >= SHORTEST_INTERVAL_S && seconds <= LONGEST_INTERVAL_S))
		return mc_fail(error, "'%s' is not a number of seconds from %g to %g", text,
			       SHORTEST_INTERVAL_S, LONGEST_INTERVAL_S);
	*(uint64_t *)field = llround(seconds * 1e9);
	return true;
}

static bool parse_group(void *field, const char *text, GError **error)
{
	const struct group *group = getgrnam(text);
	guint64 number = group ? group->gr_gid : 0;

	if (!group && !g_ascii_string_to_unsigned(text, 10, 0, (gid_t)-2, &number, NULL))
		return mc_fail(error, "'%s' is not the name or number of a group", text);
	*(gid_t *)field = number;
	return true;
}

static const struct mc_option_type depth = { parse_depth, NULL };
static const struct mc_option_type interval = { parse_interval, NULL };
static const struct mc_option_type group = { parse_group, NULL };

#define FIELD(name) offsetof(struct mc_record_request, name)
#define COLLECTOR(name) FIELD(launch.collector.name)

static const struct mc_option table[] = {
	{ "output", 'o', &mc_string_type, FIELD(launch.output), "DIR",
	  "Keep the trace in DIR, which is new or empty" },
	{ "url", 0, &mc_string_type, FIELD(launch.url), "URL",
	  "Send the trace to the lttng-relayd at net://HOST" },
	{ "live", 0, &mc_flag_type, FIELD(live), NULL,
	  "Serve a live session on 127.0.0.1, and print its URL" },
	{ "url-fd", 0, &mc_count_type, FIELD(launch.url_fd), "N",
	  "Write that URL to descriptor N instead" },
	{ "track", 0, &mc_kinds_type, COLLECTOR(kinds), "KINDS",
	  "What to record (default: copy,fill,heap,map,io,fault)" },
	{ "calls", 0, &mc_flag_type, COLLECTOR(per_call), NULL,
	  "Write one event per call instead of totals" },
	{ "sample", 0, &mc_size_type, COLLECTOR(sample_bytes), "BYTES",
	  "Estimate from one stack every BYTES, such as 512K" },
	{ "interval", 0, &interval, COLLECTOR(interval_ns), "SECONDS",
	  "Write the totals this often, such as 0.1 or 60" },
	{ "depth", 0, &depth, COLLECTOR(depth), "N",
	  "Keep at most N frames of a stack (default: " G_STRINGIFY(MC_DEFAULT_DEPTH) ")" },
	{ "kernel", 0, &mc_flag_type, FIELD(kernel), NULL,
	  "Sample the kernel's time too (needs privilege)" },
	{ "accesses", 0, &mc_flag_type, FIELD(accesses), NULL,
	  "Sample loads and stores too (needs perf mem)" },
	{ "wait-children", 0, &mc_flag_type, FIELD(launch.wait_children), NULL,
	  "Go on until processes that outlive the command end" },
	{ "no-patch", 0, &mc_flag_type, FIELD(no_patch), NULL,
	  "Leave libc's code alone, and miss its own calls" },
	{ "arena-size", 0, &mc_size_type, COLLECTOR(shm_bytes), "BYTES",
	  "Reserve BYTES for the counters" },
	{ "allow-group", 0, &group, COLLECTOR(shm_group), "GROUP",
	  "Also record programs that run as a member of GROUP" },
	{ 0 },
};

const struct mc_launch_options mc_launch_defaults = {
	.collector = { .depth = MC_DEFAULT_DEPTH, .shm_group = (gid_t)-1, .patch_libc = true },
	.url_fd = -1,
};

GOptionContext *mc_record_context(struct mc_record_request *request, const char *const *except,
				  const char *summary)
{
	GOptionContext *context = g_option_context_new("[--] COMMAND [ARGUMENT...]");

	*request = (struct mc_record_request){ .launch = mc_launch_defaults };
	g_option_context_set_main_group(
		context, mc_option_group(table, request, "recording", except, false));
	g_option_context_set_summary(context, summary);
	g_option_context_set_strict_posix(context, true);
	return context;
}

static const char *find_conflict(const struct mc_launch_options *launch, bool live)
{
	if (launch->collector.per_call && launch->collector.sample_bytes)
		return "--calls writes every call, so it can't be used with --sample.";
	if (launch->url && (launch->output || live))
		return "--url sends the trace away, so it can't be used with -o or --live.";
	if (launch->url && !g_str_has_prefix(launch->url, "net://") &&
	    !g_str_has_prefix(launch->url, "net6://"))
		return "--url needs net://HOST[:CONTROL-PORT[:DATA-PORT]][/PATH].";
	if (launch->url_fd != -1 && (!live || fcntl(launch->url_fd, F_GETFD) < 0))
		return "--url-fd needs --live and an open descriptor.";
	return NULL;
}

bool mc_record_parse(GOptionContext *context, struct mc_record_request *request, int argc,
		     char **argv)
{
	struct mc_collector_options *collector = &request->launch.collector;
	/* GOption rearranges what it parses, and drops a later "--" that may be the program's. */
	g_autofree char **words = g_memdup2(argv, (argc + 1) * sizeof(*argv));
	char **rest = words;
	int left = argc, first = argc;
	const char *conflict;

	if (!mc_parse_options(context, &left, &rest))
		return false;
	if (left > 1) {
		for (first = 1; argv[first] != rest[1];)
			first++;
		first += strcmp(argv[first], "--") == 0;
	}
	request->launch.command = argv + first;
	collector->patch_libc = !request->no_patch;
	collector->kinds = (collector->kinds ?: DEFAULT_KINDS) |
			   (request->kernel ? KIND(KERNEL) : 0) |
			   (request->accesses ? KIND(ACCESS) : 0);
	conflict = find_conflict(&request->launch, request->live);
	if (first == argc)
		mc_complain("no command to run. For example: %s -- ./app", g_get_prgname());
	else if (conflict)
		mc_complain("%s", conflict);
	return first < argc && !conflict;
}

void mc_record_request_clear(struct mc_record_request *request)
{
	mc_option_clear(table, request);
}

int mc_cmd_record(int argc, char **argv)
{
	g_auto(mc_record_request_t) request = { 0 };
	g_autoptr(GOptionContext) context = mc_record_context(
		&request, NULL,
		"Runs a command, and records it and its children in an LTTng trace.");
	struct mc_launch_options *launch = &request.launch;

	if (!mc_record_parse(context, &request, argc, argv))
		return MC_EXIT_OWN_FAILURE;
	if (request.live && launch->url_fd == -1)
		launch->url_fd = STDERR_FILENO;
	launch->destination = request.live  ? MC_TO_LIVE_VIEWER
			      : launch->url ? MC_TO_RELAY
					    : MC_TO_FOLDER;
	return mc_launch(launch, NULL, NULL);
}

int mc_cmd_exec(int argc, char **argv)
{
	g_auto(mc_record_request_t) request = { 0 };
	g_autoptr(GOptionContext) context = mc_record_context(
		&request, (const char *[]){ "output", "url", "live", "url-fd", NULL },
		"Runs a command, and emits its totals into whichever LTTng sessions enable\n"
		"them: lttng enable-event --userspace 'memcaller:*'");

	if (!mc_record_parse(context, &request, argc, argv))
		return MC_EXIT_OWN_FAILURE;
	request.launch.destination = MC_TO_OPERATOR;
	return mc_launch(&request.launch, NULL, NULL);
}

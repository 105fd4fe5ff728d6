/* SPDX-License-Identifier: MIT */
#include "record/target/options.h"

#include <grp.h>
#include <string.h>

#include "cli/commands.h"

#define KIND(name) (1U << MEMCALLER_KIND_##name)
#define DEFAULT_KINDS (KIND(COPY) | KIND(FILL) | KIND(HEAP) | KIND(MAP) | KIND(IO) | KIND(FAULT))
#define KIND_NAMES "copy, fill, heap, map, io, fault, kernel, access"
#define MAX_SIZE (UINT64_C(1) << 40)

static gboolean refuse(GError **error, const char *option, const char *value, const char *wanted)
{
	g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s needs %s, not '%s'",
		    option, wanted, value);
	return false;
}

/* A number from 1 to MAX_SIZE, with an optional K, M or G that may be followed by "iB" or "B". */
static bool parse_size(const char *text, uint64_t *size)
{
	static const char units[] = "KMG";
	const char *unit;
	unsigned int shift = 0;
	char *rest;

	if (!g_ascii_isdigit(*text))
		return false;
	*size = g_ascii_strtoull(text, &rest, 10);
	unit = *rest ? strchr(units, g_ascii_toupper(*rest)) : NULL;
	if (unit) {
		shift = 10 * (unit - units + 1);
		rest += g_ascii_strcasecmp(rest + 1, "iB") == 0 ? 2 : 1;
	}
	if ((*rest && g_ascii_strcasecmp(rest, "B") != 0) || *size == 0 ||
	    *size > MAX_SIZE >> shift)
		return false;
	*size <<= shift;
	return true;
}

static gboolean set_kinds(const char *option, const char *value, void *data, GError **error)
{
	struct mc_launch_options *options = data;
	g_auto(GStrv) names = g_strsplit(value, ",", 0);

	if (!names[0])
		return refuse(error, option, value, "a list from " KIND_NAMES);
	for (char **name = names; *name; name++) {
		int kind = 0;

		g_strstrip(*name);
		while (kind < MEMCALLER_KIND_COUNT && strcmp(*name, memcaller_kind_name(kind)) != 0)
			kind++;
		if (kind == MEMCALLER_KIND_COUNT)
			return refuse(error, option, *name, "a list from " KIND_NAMES);
		options->collector.kinds |= 1U << kind;
	}
	return true;
}

static gboolean set_sample(const char *option, const char *value, void *data, GError **error)
{
	struct mc_launch_options *options = data;

	return parse_size(value, &options->collector.sample_bytes) ||
	       refuse(error, option, value, "a size such as 512K");
}

static gboolean set_arena_size(const char *option, const char *value, void *data, GError **error)
{
	struct mc_launch_options *options = data;

	return parse_size(value, &options->collector.shm_bytes) ||
	       refuse(error, option, value, "a size such as 256M");
}

static gboolean set_depth(const char *option, const char *value, void *data, GError **error)
{
	struct mc_launch_options *options = data;
	guint64 depth;

	if (!g_ascii_string_to_unsigned(value, 10, 1, MEMCALLER_MAX_DEPTH, &depth, NULL))
		return refuse(error, option, value,
			      "a number from 1 to " G_STRINGIFY(MEMCALLER_MAX_DEPTH));
	options->collector.depth = depth;
	return true;
}

static gboolean set_group(const char *option, const char *value, void *data, GError **error)
{
	struct mc_launch_options *options = data;
	const struct group *group = getgrnam(value);
	guint64 number = group ? group->gr_gid : 0;

	if (!group && !g_ascii_string_to_unsigned(value, 10, 0, (gid_t)-2, &number, NULL))
		return refuse(error, option, value, "the name or number of a group");
	options->collector.shm_group = number;
	return true;
}

static gboolean set_flag(const char *option, const char *value G_GNUC_UNUSED, void *data,
			 GError **error G_GNUC_UNUSED)
{
	struct mc_launch_options *options = data;

	/* GOption passes the option's full name, even if it was abbreviated. */
	if (strcmp(option, "--calls") == 0)
		options->collector.per_call = true;
	else if (strcmp(option, "--no-patch") == 0)
		options->collector.patch_libc = false;
	else
		options->extra_kinds |=
			strcmp(option, "--kernel") == 0 ? KIND(KERNEL) : KIND(ACCESS);
	return true;
}

#define VALUE(name, setter, argument, help)                               \
	{                                                                 \
		name, 0, 0, G_OPTION_ARG_CALLBACK, setter, help, argument \
	}
#define FLAG(name, help)                                                                   \
	{                                                                                  \
		name, 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, set_flag, help, NULL \
	}

GOptionContext *mc_launch_context(struct mc_launch_options *options, const char *summary)
{
	const GOptionEntry entries[] = {
		VALUE("track", set_kinds, "KINDS",
		      "What to record (default: copy,fill,heap,map,io,fault)"),
		FLAG("calls", "Write one event per call instead of totals"),
		VALUE("sample", set_sample, "BYTES",
		      "Estimate from one stack every BYTES, such as 512K"),
		VALUE("depth", set_depth, "N",
		      "Keep at most N frames of a stack (default: " G_STRINGIFY(
			      MC_DEFAULT_DEPTH) ")"),
		FLAG("kernel", "Sample the kernel's time too (needs privilege)"),
		FLAG("accesses", "Sample loads and stores too (needs perf mem)"),
		{ "wait-children", 0, 0, G_OPTION_ARG_NONE, &options->wait_children,
		  "Go on until processes that outlive the command end", NULL },
		FLAG("no-patch", "Leave libc's code alone, and miss its own calls"),
		VALUE("arena-size", set_arena_size, "BYTES", "Reserve BYTES for the counters"),
		VALUE("allow-group", set_group, "GROUP",
		      "Also record programs that run as a member of GROUP"),
		{ 0 },
	};
	GOptionContext *context = g_option_context_new("[--] COMMAND [ARGUMENT...]");

	*options = (struct mc_launch_options){
		.collector = { .depth = MC_DEFAULT_DEPTH,
			       .shm_group = (gid_t)-1,
			       .patch_libc = true },
		.url_fd = -1,
	};
	g_option_context_set_main_group(context, g_option_group_new("", "", "", options, NULL));
	g_option_context_add_main_entries(context, entries, NULL);
	g_option_context_set_summary(context, summary);
	g_option_context_set_strict_posix(context, true);
	return context;
}

bool mc_launch_parse(GOptionContext *context, struct mc_launch_options *options, int argc,
		     char **argv)
{
	struct mc_collector_options *collector = &options->collector;
	/* GOption rearranges what it parses, and drops a later "--" that may be the program's. */
	g_autofree char **words = g_memdup2(argv, (argc + 1) * sizeof(*argv));
	char **rest = words;
	int left = argc;
	int first = argc;

	if (!mc_parse_options(context, &left, &rest))
		return false;
	if (left > 1) {
		for (first = 1; argv[first] != rest[1];)
			first++;
		first += strcmp(argv[first], "--") == 0;
	}
	if (first == argc) {
		mc_complain("no command to run. For example: %s -- ./app", g_get_prgname());
		return false;
	}
	if (collector->per_call && collector->sample_bytes) {
		mc_complain("--calls writes every call, so it can't be used with --sample.");
		return false;
	}
	collector->kinds = (collector->kinds ?: DEFAULT_KINDS) | options->extra_kinds;
	options->command = argv + first;
	return true;
}

void mc_launch_options_clear(struct mc_launch_options *options)
{
	g_clear_pointer(&options->output, g_free);
	g_clear_pointer(&options->url, g_free);
}

// SPDX-License-Identifier: MIT
/* memcaller bundle: keeps the names of a trace's addresses in its folder. */
#include <stdio.h>

#include "cli/commands.h"
#include "common/units.h"
#include "read/watch.h"
#include "report/report.h"
#include "symbols/symbols.h"

#define EXIT_MISSING 1

static const char *const naming_options[] = { "sysroot", "debug-path", "perf-data", NULL };

static void free_addresses(void *addresses)
{
	if (addresses)
		g_array_unref(addresses);
}

/* A GArray of addresses, or NULL, for each module id. */
static GPtrArray *addresses_by_module(const struct mc_profile *profile)
{
	GPtrArray *modules = g_ptr_array_new_with_free_func(free_addresses);

	g_ptr_array_set_size(modules, profile->modules->len);
	mc_for_each(const struct mc_frame, frame, profile->frames) {
		void **addresses;

		/* Each address has one frame that isn't inlined. The trace names the kernel's. */
		if (!frame->module || frame->module->kernel || frame->inlined)
			continue;
		addresses = &modules->pdata[frame->module->id];
		if (!*addresses)
			*addresses = g_array_new(false, false, sizeof(frame->offset));
		g_array_append_vals(*addresses, &frame->offset, 1);
	}
	return modules;
}

static bool bundle_module(struct mc_symbolizer *symbolizer, const struct mc_module *module,
			  const GArray *addresses, const char *trace, bool *missing, GError **error)
{
	g_autofree char *path = mc_printable(module->path ?: "?");
	struct mc_bundle_tally tally = { 0 };

	if (!mc_binary_bundle(mc_symbolizer_binary(symbolizer, module), addresses, trace, &tally,
			      error))
		return false;
	*missing |= tally.missing > 0;
	printf("%9s of %9s addresses named  %s\n", mc_count(tally.named).text,
	       mc_count(addresses->len).text, path);
	return true;
}

struct request {
	const char *trace;
	const struct mc_options *options;
};

static int bundle_trace(void *data)
{
	const char *trace = ((struct request *)data)->trace;
	const struct mc_options *options = ((struct request *)data)->options;
	g_autoptr(GPtrArray) addresses = NULL;
	g_autoptr(mc_profile_t) profile = NULL;
	g_autoptr(GError) error = NULL;
	struct mc_symbolizer *symbolizer;
	bool done = true, missing = false;

	if (!mc_report_check(options, stdout, &error) ||
	    !(profile = mc_load_profile((const char *[]){ trace, NULL }, options, &error))) {
		mc_complain("%s", error->message);
		return EXIT_ERROR;
	}
	addresses = addresses_by_module(profile);
	symbolizer = mc_symbolizer_new(options);
	mc_symbolizer_add_trace(symbolizer, trace);
	for (unsigned int id = 0; done && id < addresses->len; id++)
		if (addresses->pdata[id])
			done = bundle_module(symbolizer, profile->modules->pdata[id],
					     addresses->pdata[id], trace, &missing, &error);
	mc_symbolizer_free(symbolizer);
	for (unsigned int i = 0; i < profile->warnings.count; i++)
		mc_complain("warning: %s", profile->warnings.items[i].text);
	if (error)
		mc_complain("%s", error->message);
	return error ? EXIT_ERROR : missing ? EXIT_MISSING : 0;
}

int mc_cmd_bundle(int argc, char **argv)
{
	g_autoptr(mc_options_t) options = mc_options_new();
	g_autoptr(GOptionContext) context = g_option_context_new("TRACE...");
	bool missing = false;

	g_option_context_set_summary(
		context,
		"Keeps the functions, files and lines that each trace needs in its own folder.\n"
		"Reports then need no binaries: on another machine, or after a rebuild.");
	g_option_context_set_main_group(context, mc_options_group_of(options, naming_options));
	if (!mc_parse_options(context, &argc, &argv))
		return EXIT_ERROR;
	if (argc < 2) {
		mc_complain("name the trace's folder: memcaller bundle TRACE");
		return EXIT_ERROR;
	}
	for (int i = 1; i < argc; i++) {
		int status = mc_watch(bundle_trace, &(struct request){ argv[i], options });

		if (status && status != EXIT_MISSING)
			return status;
		missing |= status;
	}
	return missing ? EXIT_MISSING : 0;
}

/* SPDX-License-Identifier: MIT */
/* Finds out what this machine lets us sample, and how the user can get the rest. */
#include "record/samplers/samplers.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/kallsyms.h"
#include "record/samplers/events.h"

#define PARANOID "perf_event_paranoid"
#define NO_SETTING LONG_MIN

/* Above this level, Debian's and Ubuntu's kernels take no account of CAP_PERFMON. */
#define STOCK_PARANOID_LEVEL 2

/* What perf mem uses: Intel's PEBS, POWER's marked events and Arm's SPE; and AMD's IBS. */
#define DEVICES "/sys/bus/event_source/devices/"
#define ACCESS_COUNTERS DEVICES "{*/events/mem-loads,arm_spe_*}"
#define IBS_COUNTERS DEVICES "ibs_op"

static char *explain_refusal(enum memcaller_kind kind, int cause)
{
	long level = mc_perf_setting(PARANOID, NO_SETTING);
	long needed = kind == MEMCALLER_KIND_KERNEL ? 1 : 2;

	/* The kernel's own check fails with EACCES; a filter's is usually EPERM or ENOSYS. */
	if (level > needed && cause == EACCES)
		return g_strdup_printf(
			"kernel." PARANOID " is %ld. Run as root or with %s, "
			"or have root run: sysctl kernel." PARANOID "=%ld",
			level, level > STOCK_PARANOID_LEVEL ? "CAP_SYS_ADMIN" : "CAP_PERFMON",
			needed);
	if (prctl(PR_GET_SECCOMP) > 0)
		return g_strdup("a seccomp filter forbids perf_event_open, as in many containers. "
				"Allow that call in the seccomp profile, or start the container "
				"with --cap-add=PERFMON");
	if (cause == ENOSYS)
		return g_strdup("this kernel or emulator has no perf_event_open. "
				"Use a kernel built with CONFIG_PERF_EVENTS");
	return g_strdup("a security policy forbids perf_event_open. Run as root or with "
			"CAP_PERFMON, or allow it in the SELinux, AppArmor or lockdown policy");
}

char *mc_perf_explain(enum memcaller_kind kind, int cause)
{
	switch (cause) {
	case EACCES:
	case EPERM:
	case ENOSYS:
		return explain_refusal(kind, cause);
	case ENOBUFS:
		return g_strdup("the sample buffers are over the locked-memory limit. End other "
				"recordings, or raise ulimit -l or kernel.perf_event_mlock_kb");
	case EMFILE:
		return g_strdup("sampling needs six descriptors for each CPU. Raise ulimit -n");
	default:
		return g_strdup_printf(
			"perf_event_open failed (%s). Sampling needs Linux 4.1 or later",
			g_strerror(cause));
	}
}

static char *try_events(enum memcaller_kind kind)
{
	bool kernel = kind == MEMCALLER_KIND_KERNEL;
	struct mc_events *events = mc_events_open(0, !kernel, kernel);

	if (!events)
		return mc_perf_explain(kind, errno);
	mc_events_close(events);
	return NULL;
}

static char *kernel_symbols_obstacle(void)
{
	g_autoptr(GError) error = NULL;
	struct mc_kallsyms *symbols = mc_kallsyms_load(MC_KALLSYMS, &error);

	if (!symbols)
		return g_strdup(error->message);
	mc_kallsyms_free(symbols);
	return NULL;
}

static bool exists(const char *pattern)
{
	glob_t found;
	bool any = glob(pattern, GLOB_BRACE, NULL, &found) == 0;

	globfree(&found);
	return any;
}

static char *access_obstacle(void)
{
	g_autofree char *perf = g_find_program_in_path("perf"), *obstacle = NULL;

	if (!exists(ACCESS_COUNTERS) && !exists(IBS_COUNTERS))
		return g_strdup("this CPU shows no counters for memory accesses (Intel PEBS, AMD "
				"IBS, Arm SPE), as in most virtual machines. Record on hardware "
				"that has them");
	if (!perf)
		return g_strdup("perf is not on PATH. On Debian: apt-get install linux-perf");
	/* IBS can't leave the kernel out, so it takes the privilege to sample that. */
	obstacle = exists(IBS_COUNTERS) ? try_events(MEMCALLER_KIND_KERNEL) : NULL;
	return obstacle ? g_strconcat("AMD's IBS samples the kernel too, and ", obstacle, NULL)
			: NULL;
}

char *mc_perf_obstacle(enum memcaller_kind kind)
{
	char *obstacle = kind == MEMCALLER_KIND_ACCESS ? access_obstacle() : NULL;

	if (!obstacle)
		obstacle = try_events(kind);
	if (!obstacle && kind == MEMCALLER_KIND_KERNEL)
		obstacle = kernel_symbols_obstacle();
	return obstacle;
}

char *mc_perf_limits(void)
{
	static const char *const names[] = { PARANOID, "perf_event_mlock_kb", "kptr_restrict" };
	GString *line = g_string_new(NULL);
	struct rlimit locked = { 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		long value = mc_perf_setting(names[i], NO_SETTING);

		if (value == NO_SETTING)
			g_string_append_printf(line, "%s unknown, ", names[i]);
		else
			g_string_append_printf(line, "%s %ld, ", names[i], value);
	}
	getrlimit(RLIMIT_MEMLOCK, &locked);
	if (locked.rlim_max == RLIM_INFINITY)
		g_string_append(line, "ulimit -l unlimited");
	else
		g_string_append_printf(line, "ulimit -l %ju", (uintmax_t)locked.rlim_max / 1024);
	return g_string_free(line, FALSE);
}

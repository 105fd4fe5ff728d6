/* SPDX-License-Identifier: MIT */
/*
 * Buffers are per user, so that a short process costs only its registration. Calls have a channel
 * of their own: a process killed inside an event wedges its buffer, and the collector's events,
 * which tell a reader what is missing, must still get through.
 */
#include "record/session/session.h"

#include <dlfcn.h>
#include <lttng/lttng.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "record/system.h"
#include "probes.h"

#define TOTALS_CHANNEL "totals"
#define CALLS_CHANNEL "calls"
#define METADATA_CHANNEL "metadata"
#define BLOCKING_TIMEOUT_US 5000000
#define FLUSH_PERIOD_US 1000000
#define LIVE_PERIOD_US 200000
#define POLL_US 1000

/*
 * Left to itself, LTTng writes the metadata only when the session stops, so a failure before then
 * leaves nothing readable; and the stop then sleeps for 200 ms. A timer has it written first. From
 * LTTng 2.14 that timer can't be set, and declare_events() stands in for it.
 */
#define METADATA_PERIOD_US 25000

/* The daemons share our current folder, even when its own path is closed to them. */
#define TRACE_PATH "/proc/self/cwd"

static const char *const call_events[] = {
	"memcaller:copy", "memcaller:fill", "memcaller:heap",
	"memcaller:free", "memcaller:map",  "memcaller:io",
};

static bool check(int result, GError **error)
{
	return result >= 0 || mc_fail(error, "%s.", lttng_strerror(result));
}

static struct lttng_domain domain = { .type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_UID };
static struct lttng_handle *handle; /* of this process's one session */

/*
 * A relay daemon overwrites whatever is at the URL's path, so each recording gets a folder in it.
 * With no path, the daemon makes one itself.
 */
static char *url_of_own(const struct mc_session_options *session)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");

	if (!strchr(strstr(session->url, "://") + strlen("://"), '/'))
		return g_strdup(session->url);
	return g_strdup_printf("%s%s%s-%s", session->url,
			       g_str_has_suffix(session->url, "/") ? "" : "/", session->name, time);
}

static bool create(const struct mc_session_options *session, GError **error)
{
	g_autofree char *url = session->url ? url_of_own(session) : NULL;
	struct lttng_session_descriptor *descriptor;
	enum lttng_error_code result;

	if (session->live)
		descriptor = lttng_session_descriptor_live_network_create(session->name, url, NULL,
									  LIVE_PERIOD_US);
	else if (session->url)
		descriptor = lttng_session_descriptor_network_create(session->name, url, NULL);
	else
		descriptor = lttng_session_descriptor_local_create(session->name, TRACE_PATH);
	if (!descriptor)
		return mc_fail(error,
			       "the URL must be net://HOST[:CONTROL-PORT[:DATA-PORT]][/PATH], "
			       "with a host that is known.");
	result = lttng_create_session_ext(descriptor);
	lttng_session_descriptor_destroy(descriptor);
	if (result == LTTNG_ERR_INVALID && session->url)
		return mc_fail(error, "the URL's control and data ports must differ.");
	return result == LTTNG_OK || check(-(int)result, error);
}

static bool plan_buffers(const struct mc_session_options *session, struct mc_buffer_sizes *sizes,
			 GError **error)
{
	g_autofree char *files = g_build_filename(session->home, MC_BUFFERS_FOLDER, NULL);
	struct mc_buffer_limits limits = { .page_size = sysconf(_SC_PAGESIZE),
					   .cpus = sysconf(_SC_NPROCESSORS_CONF),
					   .shm_room = mc_free_room("/dev/shm"),
					   .file_size = mc_limit(RLIMIT_FSIZE) };

	if (!mc_buffers_plan(&limits, session->per_call, sizes))
		return mc_fail(error,
			       "its buffers are larger than a file may be. Raise 'ulimit -f'.");
	return !sizes->in_files || check(lttng_set_session_shm_path(session->name, files), error);
}

static int enable_channel(const char *name, uint64_t subbuffer, bool live)
{
	struct lttng_channel *channel = lttng_channel_create(&domain);
	int result;

	g_strlcpy(channel->name, name, sizeof(channel->name));
	channel->enabled = 1;
	channel->attr.overwrite = 0;
	channel->attr.subbuf_size = subbuffer;
	lttng_channel_set_monitor_timer_interval(channel, 0);
	if (strcmp(name, METADATA_CHANNEL) == 0) {
		channel->attr.num_subbuf = 2;
		channel->attr.switch_timer_interval = METADATA_PERIOD_US;
	} else {
		channel->attr.num_subbuf = MC_SUBBUFFERS;
		channel->attr.switch_timer_interval = live ? 0 : FLUSH_PERIOD_US;
		lttng_channel_set_blocking_timeout(channel, BLOCKING_TIMEOUT_US);
	}
	result = lttng_enable_channel(handle, channel);
	mc_log("channel %s, with sub-buffers of %zu bytes: result %d", name, (size_t)subbuffer,
	       result);
	lttng_channel_destroy(channel);
	return result;
}

static bool enable_event(const char *channel, const char *pattern, int exclusions, GError **error)
{
	struct lttng_event *event = lttng_event_create();
	int result;

	g_strlcpy(event->name, pattern, sizeof(event->name));
	event->type = LTTNG_EVENT_TRACEPOINT;
	event->loglevel = -1;
	result = lttng_enable_event_with_exclusions(handle, event, channel, NULL, exclusions,
						    (char **)call_events);
	lttng_event_destroy(event);
	return check(result, error);
}

static bool enable_all(const struct mc_session_options *session,
		       const struct mc_buffer_sizes *sizes, GError **error)
{
	int exclusions = G_N_ELEMENTS(call_events);

	if (!check(enable_channel(TOTALS_CHANNEL, sizes->totals, session->live), error) ||
	    !enable_event(TOTALS_CHANNEL, "memcaller:*", exclusions, error))
		return false;
	if (!session->per_call)
		return true;
	if (!check(enable_channel(CALLS_CHANNEL, sizes->calls, session->live), error))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(call_events); i++) {
		if (!enable_event(CALLS_CHANNEL, call_events[i], 0, error))
			return false;
	}
	return true;
}

/* A later daemon can hang once it has refused the timer. This function came with 2.14. */
static bool has_metadata_timer(void)
{
	return !dlsym(RTLD_DEFAULT, "lttng_channel_set_allocation_policy");
}

/* LTTng writes the metadata whenever a process leaves. This one only loads our probes. */
static void declare_events(const struct mc_session_options *session)
{
	g_autofree char *probes = g_build_filename(mc_library_dir(), MC_PROBES_LIBRARY, NULL);
	g_autofree char *sockets = g_build_filename(session->home, ".lttng", NULL);
	uid_t alias, user;

	if (fork() != 0)
		return;
	g_setenv("LTTNG_UST_APP_PATH", sockets, true);
	g_setenv("LTTNG_UST_REGISTER_TIMEOUT", "3000", true);
	g_setenv("LTTNG_UST_WITHOUT_BADDR_STATEDUMP", "1", true);
	/* Each user has a trace of their own. Where root took an alias, its saved uid is root's. */
	_exit(getresuid(&alias, &alias, &user) != 0 || setresuid(user, user, user) != 0 ||
	      !dlopen(probes, RTLD_NOW));
}

bool mc_session_start(const struct mc_session_options *session, GError **error)
{
	struct mc_buffer_sizes sizes;

	/* Whatever our groups are, the library must never choose the system's daemon. */
	lttng_set_tracing_group(":");
	if (!create(session, error) || !plan_buffers(session, &sizes, error))
		return false;
	handle = lttng_create_handle(session->name, &domain);
	/* The first channel makes the connection. */
	if (!enable_all(session, &sizes, error)) {
		if (session->url && !session->live)
			g_prefix_error(error, "is lttng-relayd listening at %s? ", session->url);
		return false;
	}
	/* A live session's metadata is sent as the viewer needs it. */
	if (!session->live && has_metadata_timer() &&
	    !check(enable_channel(METADATA_CHANNEL, sizes.metadata, false), error))
		return false;
	if (!check(lttng_start_tracing(session->name), error))
		return false;
	if (!session->live && !has_metadata_timer())
		declare_events(session);
	return true;
}

bool mc_session_losses(struct mc_session_losses *losses, GError **error)
{
	struct lttng_channel *channels = NULL;
	int count = lttng_list_channels(handle, &channels);

	*losses = (struct mc_session_losses){ 0 };
	for (int i = 0; i < count; i++) {
		bool calls = strcmp(channels[i].name, CALLS_CHANNEL) == 0;

		lttng_channel_get_discarded_event_count(&channels[i],
							calls ? &losses->calls : &losses->totals);
	}
	free(channels);
	return check(count, error);
}

void mc_session_abandon_calls(void)
{
	lttng_disable_channel(handle, CALLS_CHANNEL);
}

static bool has_metadata(void)
{
	return mc_tree_has_file("ust", "metadata");
}

bool mc_session_finish(const struct mc_session_options *session, GError **error)
{
	int pending;

	for (int waited = 0; !session->url && waited < 2 * METADATA_PERIOD_US && !has_metadata();
	     waited += POLL_US)
		g_usleep(POLL_US);
	if (!check(lttng_stop_tracing_no_wait(session->name), error))
		return false;
	while ((pending = lttng_data_pending(session->name)) > 0)
		g_usleep(POLL_US);
	if (!check(pending, error))
		return false;
	/* A relay daemon takes a session that isn't destroyed for one that crashed. */
	if (session->url)
		return check(lttng_destroy_session(session->name), error);
	return (has_metadata() && mc_tree_has_file("ust", TOTALS_CHANNEL "_*")) ||
	       mc_fail(error, "no event reached the trace, and LTTng didn't say why.");
}

/* SPDX-License-Identifier: MIT */
#include "record/samplers/events.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "common/proc.h"
#include "unwind/sample.h"

#define KIB ((size_t)1024)
#define MOST_LOCKED_BYTES (64 * KIB * KIB)

/* Rings are halved until they fit. Past the first limit, they are too small for stacks. */
#define MOST_HALVINGS_WITH_STACKS 6
#define MOST_HALVINGS 9

/* Not round, so as not to keep step with the program's timers or loops. */
#define KERNEL_PERIOD_NS 499000
#define NS_PER_S 1000000000

#define ONLINE_CPUS "/sys/devices/system/cpu/online"

struct stream_shape {
	const char *name;
	uint64_t config;
	uint64_t period;
	size_t ring_bytes; /* 0 to share the ring of the stream before */
	size_t stack_bytes;
};

static const struct stream_shape shapes[MC_STREAM_COUNT] = {
	[MC_STREAM_MAJOR_FAULTS] = { "tasks and major faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ, 1,
				     256 * KIB, 0 },
	[MC_STREAM_MINOR_FAULTS] = { "minor faults", PERF_COUNT_SW_PAGE_FAULTS_MIN, 1, 2048 * KIB,
				     0 },
	[MC_STREAM_DENSE_STACKS] = { "dense stacks", PERF_COUNT_SW_PAGE_FAULTS_MIN, 1, 1024 * KIB,
				     8 * KIB },
	[MC_STREAM_SPARSE_STACKS] = { "sparse stacks", PERF_COUNT_SW_PAGE_FAULTS_MIN,
				      MC_SPARSE_STACK_PERIOD, 1024 * KIB, 16 * KIB },
	[MC_STREAM_MAJOR_STACKS] = { "major faults' stacks", PERF_COUNT_SW_PAGE_FAULTS_MAJ, 1, 0,
				     16 * KIB },
	[MC_STREAM_KERNEL] = { "kernel samples", PERF_COUNT_SW_CPU_CLOCK, 0, 8192 * KIB, 16 * KIB },
};

/* One stream on one CPU. */
struct source {
	enum mc_stream stream;
	int fd;
	struct mc_ring ring;
	struct mc_perf_record next; /* its oldest */
	uint64_t lost; /* by the ring's records, each of which comes only when there is room */
	bool was_full; /* since the last of those */
};

long mc_perf_setting(const char *name, long fallback)
{
	g_autofree char *path = g_build_filename("/proc/sys/kernel", name, NULL);

	return (long)mc_proc_number(path, "", fallback);
}

/* The kernel throttles an event that nears its limit, and lowers that limit by itself. */
uint64_t mc_kernel_period_ns(void)
{
	static uint64_t period_ns;

	if (!period_ns) {
		long most_per_s = MAX(mc_perf_setting("perf_event_max_sample_rate", LONG_MAX), 2);

		for (period_ns = KERNEL_PERIOD_NS; NS_PER_S / period_ns > (uint64_t)most_per_s / 2;)
			period_ns *= 2;
	}
	return period_ns;
}

/* A virtual machine may have room for hundreds more. The list reads like "0-3,8". */
static GArray *online_cpus(void)
{
	GArray *cpus = g_array_new(FALSE, FALSE, sizeof(int));
	g_autofree char *list = NULL;

	if (!g_file_get_contents(ONLINE_CPUS, &list, NULL, NULL) || !g_ascii_isdigit(*list)) {
		g_free(list);
		list = g_strdup_printf("0-%d", get_nprocs_conf() - 1);
	}
	for (char *next = list; g_ascii_isdigit(*next); next += *next == ',') {
		int cpu = strtol(next, &next, 10);
		int last = *next == '-' ? strtol(next + 1, &next, 10) : cpu;

		for (; cpu <= last; cpu++)
			g_array_append_val(cpus, cpu);
	}
	return cpus;
}

bool mc_events_miss_a_cpu(const struct mc_events *events)
{
	g_autoptr(GArray) now = online_cpus();
	unsigned int known = 0;

	for (unsigned int i = 0; i < events->cpus->len && known < now->len; i++)
		known += g_array_index(events->cpus, int, i) == g_array_index(now, int, known);
	return known < now->len;
}

static struct source *source_at(const struct mc_events *events, unsigned int index)
{
	return &g_array_index(events->sources, struct source, index);
}

static int open_event(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	attr->size = sizeof(*attr);
	return syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool mc_events_has(const struct mc_events *events, enum mc_stream stream)
{
	if (stream == MC_STREAM_MAJOR_FAULTS)
		return true;
	if (stream == MC_STREAM_KERNEL)
		return events->kernel;
	if (stream == MC_STREAM_MINOR_FAULTS)
		return events->faults;
	return events->faults && events->registers && events->halvings <= MOST_HALVINGS_WITH_STACKS;
}

static size_t ring_bytes(const struct mc_events *events, enum mc_stream stream)
{
	if (!shapes[stream].ring_bytes)
		stream--;
	return MAX(shapes[stream].ring_bytes >> events->halvings, (size_t)getpagesize());
}

static struct perf_event_attr describe(const struct mc_events *events, enum mc_stream stream)
{
	const struct stream_shape *shape = &shapes[stream];
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = shape->config,
		.sample_period = shape->period,
		.sample_type =
			PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
		.read_format = MC_PERF_FORMAT_LOST,
		.disabled = 1,
		.enable_on_exec = 1,
		.inherit = 1,
		.exclude_kernel = 1, /* even as root: the runtime counts the faults in io calls */
		.exclude_hv = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = ring_bytes(events, stream) / (shape->stack_bytes ? 2 : 4),
	};

	if (events->registers) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user =
			shape->stack_bytes ? MC_SAMPLE_REGS_MASK : mc_brief_registers_mask();
		attr.sample_stack_user = MIN(shape->stack_bytes ?: MC_BRIEF_STACK_BYTES,
					     ring_bytes(events, stream) / 4);
	}
	if (!shape->stack_bytes)
		attr.sample_type |= MC_PERF_SAMPLE_DATA_PAGE_SIZE;
	if (stream == MC_STREAM_MAJOR_FAULTS) {
		attr.task = attr.comm = attr.comm_exec = attr.mmap = attr.mmap2 = 1;
		if (!events->faults)
			attr.config = PERF_COUNT_SW_DUMMY;
	} else if (stream == MC_STREAM_KERNEL) {
		attr.sample_period = mc_kernel_period_ns();
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr.exclude_kernel = 0;
		attr.exclude_user = 1;
		attr.exclude_callchain_user = events->registers;
	}
	return attr;
}

/* Gives up the newest features first. */
static int open_source(struct mc_events *events, enum mc_stream stream, int cpu)
{
	struct perf_event_attr *attr = &events->attrs[stream];
	int fd = open_event(attr, events->pid, cpu);

	if (fd < 0 && errno == EINVAL && attr->read_format) {
		attr->read_format = 0;
		fd = open_event(attr, events->pid, cpu);
	}
	if (fd >= 0 || errno != EINVAL || !(attr->sample_type & MC_PERF_SAMPLE_DATA_PAGE_SIZE))
		return fd;
	attr->sample_type &= ~(uint64_t)MC_PERF_SAMPLE_DATA_PAGE_SIZE;
	return open_event(attr, events->pid, cpu);
}

static bool add_source(struct mc_events *events, enum mc_stream stream, int cpu)
{
	struct source opened = { .stream = stream, .fd = open_source(events, stream, cpu) };
	/* By edge, since the event of a process that has ended is always readable. */
	struct epoll_event interest = { .events = EPOLLIN | EPOLLET };
	struct source *source;

	if (opened.fd < 0)
		return false;
	events->layouts[stream] = mc_perf_event_parse(
		mc_cursor_native(&events->attrs[stream], sizeof(struct perf_event_attr)));
	g_array_append_val(events->sources, opened);
	source = source_at(events, events->sources->len - 1);
	if (!shapes[stream].ring_bytes)
		return ioctl(source->fd, PERF_EVENT_IOC_SET_OUTPUT, source[-1].fd) == 0;
	if (!mc_ring_map(&source->ring, source->fd, ring_bytes(events, stream))) {
		if (errno == EPERM || errno == ENOMEM)
			errno = ENOBUFS;
		return false;
	}
	return epoll_ctl(events->epoll, EPOLL_CTL_ADD, source->fd, &interest) == 0;
}

static void close_source(void *data)
{
	struct source *source = data;

	mc_ring_unmap(&source->ring);
	close(source->fd);
}

/* Returns 0 or an errno value. An inherited event can have a ring only if it is for one CPU. */
static int add_sources(struct mc_events *events)
{
	for (enum mc_stream stream = 0; stream < MC_STREAM_COUNT; stream++)
		events->attrs[stream] = describe(events, stream);
	mc_for_each_item(int, cpu, events->cpus) {
		for (enum mc_stream stream = 0; stream < MC_STREAM_COUNT; stream++) {
			if (!mc_events_has(events, stream) || add_source(events, stream, *cpu))
				continue;
			if (errno != ENODEV) /* the CPU is offline */
				return errno;
			break;
		}
	}
	return events->sources->len ? 0 : ENODEV;
}

static uint64_t locked_bytes(const struct mc_events *events)
{
	uint64_t bytes = 0;

	for (enum mc_stream stream = 0; stream < MC_STREAM_COUNT; stream++)
		if (mc_events_has(events, stream) && shapes[stream].ring_bytes)
			bytes += ring_bytes(events, stream) + getpagesize();
	return bytes * events->cpus->len;
}

/* The user's recordings share one allowance. Taking part of it leaves room for the next. */
static uint64_t locked_budget(void)
{
	uint64_t own = mc_limit(RLIMIT_MEMLOCK);
	uint64_t shared = MAX(mc_perf_setting("perf_event_mlock_kb", 0), 0) * KIB * get_nprocs();

	if (geteuid() == 0 || own >= MOST_LOCKED_BYTES)
		return MOST_LOCKED_BYTES;
	return own + shared * 3 / 4;
}

/* A seccomp filter may kill the caller instead of failing the call, as systemd's do by default. */
static bool trying_is_fatal(void)
{
	int status = 0;
	pid_t trial;

	if (prctl(PR_GET_SECCOMP) <= 0)
		return false;
	trial = fork();
	if (trial == 0) {
		prctl(PR_SET_DUMPABLE, 0);
		open_event(&(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE }, 0, -1);
		_exit(0);
	}
	return trial > 0 && TEMP_FAILURE_RETRY(waitpid(trial, &status, 0)) == trial && status != 0;
}

static bool ask_for_less(struct mc_events *events, int cause)
{
	if (cause == ENOBUFS)
		return ++events->halvings <= MOST_HALVINGS;
	/* Some CPUs came late to sampling registers, and MIPS last. */
	if (!events->registers || (cause != ENOSYS && cause != EINVAL && cause != EOPNOTSUPP))
		return false;
	events->registers = false;
	return true;
}

struct mc_events *mc_events_open(pid_t pid, bool faults, bool kernel)
{
	uint64_t budget;
	struct mc_events *events;
	int cause;

	if (trying_is_fatal()) {
		errno = EPERM;
		return NULL;
	}
	/* The program has been forked already, and keeps its own limits. */
	mc_set_limit(RLIMIT_MEMLOCK, RLIM_INFINITY);
	mc_set_limit(RLIMIT_NOFILE, RLIM_INFINITY);
	budget = locked_budget();
	events = g_new0(struct mc_events, 1);
	events->pid = pid;
	events->faults = faults;
	events->kernel = kernel;
	events->registers = MC_SAMPLE_REGS_MASK != 0;
	events->sources = g_array_new(FALSE, FALSE, sizeof(struct source));
	g_array_set_clear_func(events->sources, close_source);
	events->time_offset_ns = mc_time_offset_ns(0);
	events->cpus = online_cpus();
	events->ready = g_ptr_array_new();
	events->epoll = epoll_create1(EPOLL_CLOEXEC);
	while (events->halvings < MOST_HALVINGS && locked_bytes(events) > budget)
		events->halvings++;
	while ((cause = add_sources(events)) && ask_for_less(events, cause))
		g_array_set_size(events->sources, 0);
	mc_log("%u events, rings halved %u times, registers %d: %s", events->sources->len,
	       events->halvings, events->registers, g_strerror(cause));
	if (!cause)
		return events;
	mc_events_close(events);
	errno = cause;
	return NULL;
}

void mc_events_close(struct mc_events *events)
{
	close(events->epoll);
	g_array_unref(events->cpus);
	g_array_unref(events->sources);
	g_ptr_array_unref(events->ready);
	g_free(events);
}

static bool has_record(const struct mc_events *events, struct source *source, uint64_t until_ns)
{
	if (!mc_ring_peek(&source->ring, &source->next))
		return false;
	mc_perf_record_set_event(&source->next, &events->layouts[source->stream]);
	source->next.time_ns += events->time_offset_ns;
	return source->next.time_ns <= until_ns;
}

/* Where a coarse clock gives two records one time, a stack still comes before its fault. */
static bool precedes(const struct source *a, const struct source *b)
{
	if (a->next.time_ns != b->next.time_ns)
		return a->next.time_ns < b->next.time_ns;
	return b->stream == MC_STREAM_MINOR_FAULTS;
}

static unsigned int earliest(const GPtrArray *ready)
{
	unsigned int first = 0;

	for (unsigned int i = 1; i < ready->len; i++)
		if (precedes(ready->pdata[i], ready->pdata[first]))
			first = i;
	return first;
}

static bool is_full(const struct mc_events *events, const struct source *source)
{
	size_t largest_record = events->attrs[source->stream].sample_stack_user + 2 * KIB;

	return source->ring.head - source->ring.tail + largest_record > source->ring.size;
}

static void note_loss(struct source *source)
{
	mc_log("a full ring of %s lost %llu records", shapes[source->stream].name,
	       (unsigned long long)mc_perf_lost(&source->next));
	source->lost += mc_perf_lost(&source->next);
	source->was_full = false;
}

static void find_ready(struct mc_events *events, uint64_t until_ns)
{
	struct epoll_event edges[64];

	while (epoll_wait(events->epoll, edges, G_N_ELEMENTS(edges), 0) == G_N_ELEMENTS(edges))
		continue;
	mc_for_each_item(struct source, source, events->sources) {
		if (!source->ring.control)
			continue;
		mc_ring_refresh(&source->ring);
		source->was_full |= is_full(events, source);
		if (has_record(events, source, until_ns))
			g_ptr_array_add(events->ready, source);
	}
}

void mc_events_read(struct mc_events *events, uint64_t until_ns, mc_event_fn deliver, void *context)
{
	find_ready(events, until_ns);
	while (events->ready->len) {
		unsigned int index = earliest(events->ready);
		struct source *source = events->ready->pdata[index];

		if (source->next.type == PERF_RECORD_LOST)
			note_loss(source);
		else
			deliver(context, source->stream, &source->next);
		mc_ring_consume(&source->ring);
		if (!has_record(events, source, until_ns))
			g_ptr_array_remove_index_fast(events->ready, index);
	}
}

void mc_events_enable(struct mc_events *events, enum mc_stream stream, bool enabled)
{
	mc_log("%s are turned %s", shapes[stream].name, enabled ? "on" : "off");
	mc_for_each_item(const struct source, source, events->sources)
		if (source->stream == stream)
			ioctl(source->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			      0);
}

void mc_events_drop(struct mc_events *events, enum mc_stream stream)
{
	for (unsigned int i = events->sources->len; i--;)
		if (source_at(events, i)->stream == stream) {
			mc_log("a CPU's %s are given up", shapes[stream].name);
			g_array_remove_index(events->sources, i);
		}
}

struct mc_stream_totals mc_events_totals(const struct mc_events *events, enum mc_stream stream)
{
	struct mc_stream_totals totals = { 0 };

	mc_for_each_item(const struct source, source, events->sources) {
		struct {
			uint64_t count, lost;
		} values = { .lost = source->lost };

		if (source->stream != stream)
			continue;
		if (read(source->fd, &values, sizeof(values)) != sizeof(values))
			totals.lost_uncounted |= source->was_full;
		totals.count += values.count;
		totals.lost += values.lost;
	}
	return totals;
}

/* SPDX-License-Identifier: MIT */
/*
 * With no collector, the runtime itself tells sessions of the process, its modules and its
 * warnings. A snapshot or a chunk has only part of a trace, so all this is said again and again.
 * Each function fires tracepoints.
 */
#include "runtime/tracer.h"

#include <sched.h>
#include <sys/utsname.h>

#include "base/seccomp.h"
#include "runtime/modules.h"

/* An eighth of a second. A session that starts late, or a new chunk, gets its names within that. */
#define PERIOD_SHIFT 27

/*
 * Each CPU has a buffer that wraps by itself, so each needs descriptions of its own. They take a
 * thirty-second of it at most.
 */
#define STREAMS 64
#define CALLS_PER_DESCRIPTION_BYTE 32
#define LEAST_BYTES_BETWEEN 16384
#define EVENT_BYTES 96 /* roughly, without its stack or path */

static struct {
	uint32_t period, image_serial, modules_version, warnings;
	uint32_t beginning_serial;
} described;

static struct {
	_Alignas(MC_LINE) int32_t bytes_left;
} streams[STREAMS];

static void describe_process(void)
{
	static struct utsname machine;

	if (!machine.machine[0])
		mc_syscall(SYS_uname, &machine);
	if (mc_replace(&described.beginning_serial, mc_image.serial, 0))
		mc_probes->process_begin(&mc_image.id);
	mc_probes->process(&(struct memcaller_process){
		.image = mc_image.id,
		.start_ns = mc_image.identity.start_ns,
		.pid = mc_image.identity.pid,
		.parent_pid = mc_image.identity.parent_pid,
		.kinds = mc_process.settings.kinds,
		.host = machine.nodename,
		.machine = machine.machine,
		.path = mc_image.path,
	});
}

/* Returns about how many bytes it wrote. */
static size_t describe_modules(bool all)
{
	size_t bytes = 0;

	mc_store(&described.modules_version, mc_load_acquire(&mc_modules_version));
	for_each_module(module) {
		struct memcaller_module payload;

		/* An unloaded module still names earlier events, until it is replaced. */
		if (mc_load(&module->announced_in) == mc_image.serial &&
		    (!all || mc_load(&module->replaced)))
			continue;
		payload = mc_module_payload(&module->identity, module->path);
		payload.image = mc_image.id;
		mc_store(&module->announced_in, mc_image.serial);
		mc_probes->module(&payload);
		bytes += EVENT_BYTES + strlen(module->path);
	}
	return bytes;
}

static void describe_warnings(uint32_t known)
{
	uint32_t warnings = mc_load(&mc_image.record->warnings);

	mc_store(&described.warnings, warnings);
	for (unsigned int warning = 0; warning < MC_WARNING_COUNT; warning++) {
		struct memcaller_notice notice = mc_runtime_warning_notice(warning);

		notice.image = mc_image.id;
		if (warnings & ~known & 1U << warning)
			mc_probes->notice(&notice);
	}
}

static int32_t *bytes_left_here(void)
{
	return &streams[(unsigned int)sched_getcpu() % STREAMS].bytes_left;
}

void mc_describe_beginning(void)
{
	mc_store(&described.beginning_serial, mc_image.serial);
}

void mc_describe_all(void)
{
	size_t between;

	if (mc_load(&described.image_serial) != mc_image.serial)
		mc_clear_words(streams, sizeof(streams));
	mc_store(&described.image_serial, mc_image.serial);
	describe_process();
	between = CALLS_PER_DESCRIPTION_BYTE * describe_modules(true);
	describe_warnings(0);
	mc_store(bytes_left_here(), between > LEAST_BYTES_BETWEEN ? between : LEAST_BYTES_BETWEEN);
}

void mc_describe_after(const struct memcaller_call *written, uint64_t now_ns)
{
	int32_t *counter = bytes_left_here();
	int32_t left = mc_load(counter) - EVENT_BYTES - written->stack.depth * sizeof(uintptr_t);
	uint32_t period = now_ns >> PERIOD_SHIFT;

	mc_store(counter, left);
	if (unlikely(left < 0 || period > mc_load(&described.period) ||
		     mc_image.serial != mc_load(&described.image_serial))) {
		if (period > mc_load(&described.period))
			mc_store(&described.period, period);
		mc_describe_all();
	}
	if (unlikely(mc_load(&mc_modules_version) != mc_load(&described.modules_version)))
		describe_modules(false);
	if (unlikely(mc_load(&mc_image.record->warnings) != mc_load(&described.warnings)))
		describe_warnings(mc_load(&described.warnings));
}

void mc_describe_end(bool exited)
{
	if (mc_image.serial != mc_load(&described.image_serial))
		return;
	mc_describe_all();
	if (exited)
		mc_probes->process_exit(&mc_image.id);
	mc_probes->process_end(&(struct memcaller_process_end){ .image = mc_image.id });
}

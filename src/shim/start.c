/* SPDX-License-Identifier: MIT */
/*
 * Starts the runtime in two steps. The first may run inside any hook, even one that an allocator
 * calls under its own lock, so it allocates nothing. The constructor does the rest.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "runtime/clock.h"
#include "runtime/dynamic.h"
#include "runtime/modules.h"
#include "runtime/shm.h"
#include "runtime/tracer.h"
#include "shim/heap-table.h"
#include "shim/shim.h"

static enum {
	UNRESOLVED,
	RESOLVED,
	DORMANT,
	RUNNING,
} stage;

static bool came_with_plugin;

static void switch_on(unsigned int event, enum memcaller_kind kind)
{
	const struct mc_settings *settings = &mc_process.settings;

	if (!mc_tracks(kind))
		return;
	if (settings->per_call)
		mc_set_mode(event, MC_MODE_EVENTS);
	else if (settings->sample_bytes && kind <= MEMCALLER_KIND_HEAP)
		mc_set_mode(event, MC_MODE_SAMPLES);
	else
		mc_set_mode(event, MC_MODE_TOTALS);
}

static void look_for_valgrind(void)
{
	for_each_link_map(module)
		if (strstr(module->l_name, "/vgpreload_") &&
		    !strstr(module->l_name, "/vgpreload_core"))
			mc_image_warn(MC_WARNING_VALGRIND);
}

static void start_recording(void)
{
	struct mc_range own = mc_module_range(&stage);

	stage = DORMANT;
	for (unsigned int event = 0; event < MC_CALL_EVENTS; event++)
		mc_set_mode(event, MC_MODE_OFF);
	mc_bind_own_imports();
	mc_withdraw_hooks(came_with_plugin);
	memcaller_hooks = (struct memcaller_hooks){ own.start, own.size };
	if (mc_means_disabled(getenv(MC_DISABLE_VARIABLE)) || !mc_image_start())
		return;
	stage = RUNNING;
	mc_log("recording %s, kinds %#x", program_invocation_name, mc_process.settings.kinds);
	mc_loader = mc_module_range((void *)_r_debug.r_brk);
	if (mc_process.settings.per_call)
		mc_tracer_locate();

	/* Another thread could be in the middle of the instructions that a patch replaces. */
	if ((mc_tracks(MEMCALLER_KIND_MAP) || mc_tracks(MEMCALLER_KIND_IO)) &&
	    !(mc_process.settings.patch_libc && __libc_single_threaded && mc_patch_libc()))
		mc_image_warn(MC_WARNING_UNPATCHED);
	mc_bind_hooks();
	look_for_valgrind();

	switch_on(MC_EVENT_FREE, MEMCALLER_KIND_HEAP);
	for (unsigned int kind = 0; kind < MC_EVENT_FREE; kind++)
		switch_on(kind, kind);
}

void mc_shim_start(void)
{
	int saved_errno;

	if (likely(stage > RESOLVED))
		return;
	saved_errno = errno;
	if (stage == UNRESOLVED) {
		stage = RESOLVED;
		mc_bind_real_functions();
	}
	/* Before libc's own constructor, there is no environment to find the shared memory in. */
	if (environ)
		start_recording();
	errno = saved_errno;
}

bool mc_shim_is_running(void)
{
	mc_shim_start();
	return stage == RUNNING;
}

static void after_fork_in_child(void)
{
	MC_KEEP_ERRNO();

	mc_image_after_fork();
	mc_tracer_after_fork();
}

/* While dlopen() runs constructors, nothing that it loads is in the global scope yet. */
static bool is_being_opened(void)
{
	bool absent;

	if (!mc_precedes_us(mc_libc_link_map()))
		return false;
	absent = !dlsym(dlopen(NULL, RTLD_LAZY), "memcaller_hooks");
	dlerror();
	return absent;
}

__attribute__((constructor)) static void finish_starting(void)
{
	int saved_errno = errno;

	came_with_plugin = is_being_opened();
	mc_shim_start();
	/* A program that has cleared its environment may load us with a plugin. */
	if (stage == RESOLVED)
		start_recording();
	if (stage == RUNNING) {
		if (came_with_plugin)
			mc_image_warn(MC_WARNING_LATE);
		pthread_atfork(NULL, NULL, after_fork_in_child);
		if (mc_process.settings.per_call)
			mc_bring_tracer();
		/* The command preloaded the tracer, whose constructor has set errno. */
		if (mc_process.settings.per_call && mc_shm)
			saved_errno = 0;
	}
	errno = saved_errno;
}

__attribute__((destructor)) static void finish(void)
{
	MC_KEEP_ERRNO();

	if (stage != RUNNING)
		return;
	mc_image_notice_fork();
	if (mc_process_id() == mc_image.identity.pid) {
		/* The loader raises this when it makes a second namespace. */
		if (_r_debug.r_version > 1)
			mc_image_warn(MC_WARNING_NAMESPACE);
		mc_image.record->exit_ns = mc_now();
		mc_store(&mc_image.record->exited, 1);
		mc_tracer_finish();
	}
}

/* AddressSanitizer refuses to run behind a preload, lest it hide malloc. Ours doesn't. */
MC_EXPORT const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}

/* SPDX-License-Identifier: MIT */
/*
 * Starts the runtime in two steps. The first may run inside any hook, even one that an allocator
 * calls under its own lock, so it allocates nothing. The constructor does the rest.
 */
#include <dlfcn.h>
#include <errno.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "runtime/clock.h"
#include "runtime/dynamic.h"
#include "runtime/image.h"
#include "runtime/tracer.h"
#include "shim/hook.h"
#include "shim/patch.h"

static enum {
	UNRESOLVED,
	RESOLVED,
	DORMANT,
	RUNNING,
} stage;

static void resolve_functions(void)
{
	for_each_real(real) {
		real->function = dlsym(RTLD_NEXT, real->name);
		/* libc comes before a library that is only another library's dependency. */
		if (!real->function)
			real->function = dlsym(RTLD_DEFAULT, real->name);
	}
}

static void open_gate(unsigned int event, enum memcaller_kind kind)
{
	const struct mc_settings *settings = &mc_process.settings;

	if (!mc_tracks(kind))
		return;
	if (settings->per_call)
		mc_set_gate(event, mc_arena ? MC_MODE_EVENTS : MC_MODE_OFF);
	else if (settings->sample_bytes && kind <= MEMCALLER_KIND_HEAP)
		mc_set_gate(event, MC_MODE_SAMPLES);
	else
		mc_set_gate(event, MC_MODE_TOTALS);
}

static void start_recording(void)
{
	for (unsigned int event = 0; event < MC_CALL_EVENTS; event++)
		mc_set_gate(event, MC_MODE_OFF);
	stage = DORMANT;
	if (!mc_is_first_runtime() || !mc_image_start())
		return;
	stage = RUNNING;
	mc_loader_locate();
	if (mc_process.settings.per_call)
		mc_tracer_locate();
	if (mc_process.settings.sample_bytes)
		for_each_real(real)
			real->in_libc = real->function == mc_libc_symbol(real->name);

	/* Another thread could be in the middle of the instructions that a patch replaces. */
	if ((mc_tracks(MEMCALLER_KIND_MAP) || mc_tracks(MEMCALLER_KIND_IO)) &&
	    !(mc_process.settings.patch_libc && __libc_single_threaded && mc_patch_libc()))
		mc_image_trouble(MC_TROUBLE_UNPATCHED);
	if (mc_tracks(MEMCALLER_KIND_HEAP) && mc_is_overridden("malloc"))
		mc_image_trouble(MC_TROUBLE_OWN_MALLOC);
	if (mc_tracks(MEMCALLER_KIND_COPY) && mc_is_overridden("memcpy"))
		mc_image_trouble(MC_TROUBLE_OWN_MEMCPY);

	open_gate(MC_EVENT_FREE, MEMCALLER_KIND_HEAP);
	for (unsigned int kind = 0; kind < MC_EVENT_FREE; kind++)
		open_gate(kind, kind);
}

void mc_shim_start(void)
{
	int saved_errno;

	if (likely(stage > RESOLVED))
		return;
	saved_errno = errno;
	if (stage == UNRESOLVED) {
		stage = RESOLVED;
		resolve_functions();
	}
	/* Before libc's own constructor, there is no environment to find the arena in. */
	if (environ)
		start_recording();
	errno = saved_errno;
}

static void after_fork_in_child(void)
{
	int saved_errno = errno;

	mc_image_after_fork();
	errno = saved_errno;
}

__attribute__((constructor)) static void finish_starting(void)
{
	int saved_errno = errno;

	mc_shim_start();
	if (mc_operators_resolve)
		mc_operators_resolve();
	if (stage == RUNNING) {
		pthread_atfork(NULL, NULL, after_fork_in_child);
		if (mc_process.settings.per_call)
			mc_tracer_load();
		/* The command preloaded the tracer, whose constructor has set errno. */
		if (mc_process.settings.per_call && mc_arena)
			saved_errno = 0;
	}
	errno = saved_errno;
}

__attribute__((destructor)) static void finish(void)
{
	int saved_errno = errno;

	if (stage == RUNNING && getpid() == mc_image.identity.pid) {
		mc_image.record->exit_ns = mc_now();
		mc_store(&mc_image.record->exited, 1);
	}
	if (stage == RUNNING)
		mc_tracer_finish();
	errno = saved_errno;
}

#ifdef MC_PRELOAD
/* AddressSanitizer refuses to run behind a preload, lest it hide malloc. Ours doesn't. */
MC_EXPORT const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
#endif

/* SPDX-License-Identifier: MIT */
#include "runtime/shm.h"

#include <stdlib.h>

#include "runtime/blocks.h"
#include "runtime/clock.h"
#include "runtime/memory.h"
#include "runtime/peak.h"
#include "runtime/tracer.h"

#define DEFAULT_DEPTH 128
/* Below this size the clock costs about as much as the call, so calls are timed by sampling. */
#define ALWAYS_TIMED_SIZE 16384

/* Those that a forked child doesn't inherit. */
#define OWN_WARNINGS                                                                              \
	(1U << MC_WARNING_NO_MEMORY | 1U << MC_WARNING_BLOCK_MISSED | 1U << MC_WARNING_SHM_FULL | \
	 1U << MC_WARNING_BACKLOG_FULL)

static uint32_t latest_epoch;
static uint32_t beginning;

static void advance_epoch(void)
{
	uint32_t epoch;

	do
		epoch = mc_fetch_add(&latest_epoch, 1) + 1;
	while (!epoch);
	mc_store_release(mc_process.epoch, epoch);
}

void mc_image_raise_epoch(void)
{
	mc_image_notice_fork();
	advance_epoch();
}

int32_t mc_process_id(void)
{
	long pid = mc_syscall(SYS_getpid);

	return pid > 0 ? pid : mc_image.identity.pid;
}

static void identify(bool forked)
{
	struct mc_process_identity *identity = &mc_image.identity;
	int32_t parent = mc_may_call(SYS_getppid) ? mc_syscall(SYS_getppid) : identity->pid;
	struct statx status;

	/* A child that can see the parent it was forked from shares its namespace. */
	if (!forked || parent != identity->pid)
		identity->pid_namespace =
			mc_stat("/proc/self/ns/pid", &status) ? status.stx_ino : 0;
	if (mc_shm)
		mc_clock_align(mc_process.settings.time_offset_ns);
	identity->start_ns = mc_now();
	identity->pid = mc_may_call(SYS_getpid) ? mc_syscall(SYS_getpid) : mc_thread_id();
	identity->parent_pid = parent;
	identity->forked = forked;
	mc_image.id = mc_mix(mc_mix(mc_mix(mc_image.id, identity->start_ns), identity->pid),
			     mc_process.settings.recording ^ (uintptr_t)&mc_image) |
		      1;
}

static void announce(struct mc_writer *writer)
{
	size_t length = strlen(mc_image.path), size = sizeof(mc_spare_record) + length + 1;
	struct mc_process_record *record = mc_record_begin(writer, MC_RECORD_PROCESS, size);

	if (!record)
		return;
	record->fixed = mc_image.identity;
	mc_copy_text(record->path, mc_image.path, length + 1);
	mc_record_publish(writer, &record->header, size);
	mc_image.record = record;
}

static void begin(bool forked)
{
	uint32_t inherited = mc_image.record->warnings & ~OWN_WARNINGS;
	struct mc_writer writer = { .id = MC_FIRST_CONTEXT };

	mc_image.record = &mc_spare_record;
	mc_image.serial++;
	identify(forked);
	mc_backlog_reset();
	mc_blocks_reset();
	mc_peak_reset();
	if (mc_shm) {
		mc_shm_begin_image(mc_map_private);
		announce(&writer);
	}
	mc_image.record->warnings = inherited;
	mc_image.threads =
		(struct mc_thread_list){ .next_id = MC_FIRST_CONTEXT, .first_writer = writer };
	advance_epoch();
	mc_log("image %#llx begins, %s: %s", (unsigned long long)mc_image.id,
	       forked ? "forked" : "executed", mc_image.path);
}

void mc_image_notice_fork(void)
{
	if (likely(mc_load_acquire(mc_process.epoch)) || !mc_replace(&beginning, 0, 1))
		return;
	mc_self.ctx = NULL;
	mc_self.shared = false;
	mc_self.random = 0;
	mc_self.checkpoint_ns = 0;
	mc_self.sampling = false;
	mc_self.bytes_until_sample = 0;
	mc_memory_after_fork();
	begin(true);
	mc_store_release(&beginning, 0);
}

void mc_image_after_fork(void)
{
	if (mc_thread_id() != mc_image.identity.pid)
		mc_store(mc_process.epoch, 0);
	mc_image_notice_fork();
}

static uint32_t choose_depth(void)
{
	const char *text = secure_getenv("MEMCALLER_DEPTH");
	char *end;
	long depth = text && *text ? strtol(text, &end, 10) : DEFAULT_DEPTH;

	if (!text || !*text ||
	    (!end[strspn(end, " \t\r\n")] && depth >= 1 && depth <= MEMCALLER_MAX_DEPTH))
		return depth;
	mc_image_warn(MC_WARNING_BAD_DEPTH);
	return DEFAULT_DEPTH;
}

static void choose_settings(void)
{
	bool every_block;

	if (!mc_shm)
		mc_process.settings = (struct mc_settings){
			.kinds = (1U << (MEMCALLER_KIND_IO + 1)) - 1,
			.depth = choose_depth(),
			.per_call = true,
			.patch_libc = !secure_getenv("MEMCALLER_NO_PATCH"),
		};
	every_block = mc_tracks(MEMCALLER_KIND_ACCESS);
	mc_process.always_timed_size = every_block ? 0 : ALWAYS_TIMED_SIZE;
	if (every_block || mc_tracks(MEMCALLER_KIND_FAULT))
		mc_process.history_size = mc_process.always_timed_size;
	mc_process.slow_walk = secure_getenv("MEMCALLER_SLOW_WALK");
}

bool mc_image_start(void)
{
	const char *shm = secure_getenv(MC_SHM_VARIABLE);

	/* The collector knows of the exec, and says that the program went unrecorded. */
	if (shm && !mc_shm_attach(shm))
		return false;
	mc_process.epoch = mc_map_wiped_on_fork();
	if (!mc_process.epoch)
		return false;
	choose_settings();
	mc_program_path(mc_image.path);
	begin(false);
	return true;
}

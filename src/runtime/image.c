/* SPDX-License-Identifier: MIT */
#include "runtime/image.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/blocks.h"
#include "runtime/clock.h"
#include "runtime/heap.h"
#include "runtime/lane.h"
#include "runtime/memory.h"
#include "runtime/module-file.h"
#include "runtime/modules.h"

#define DEFAULT_DEPTH 128
/* Below this size the clock costs about as much as the call, so calls are timed by sampling. */
#define ALWAYS_TIMED_SIZE 16384

static struct mc_process_record spare_record;
static uint32_t latest_epoch;
static uint32_t beginning;

struct mc_image_state mc_image = { .record = &spare_record };

void mc_image_trouble(enum mc_trouble trouble)
{
	uint32_t *troubles = &mc_image.record->troubles;

	if (mc_image.record == &spare_record && mc_arena)
		troubles = &mc_arena->troubles;
	if (!(mc_load(troubles) & 1U << trouble))
		__atomic_fetch_or(troubles, 1U << trouble, __ATOMIC_RELAXED);
}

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

static void identify(bool forked)
{
	struct mc_process_identity *identity = &mc_image.identity;
	int32_t parent = mc_process.sandboxed ? identity->pid : getppid();
	struct stat status;

	/* A child that can see the parent it was forked from shares its namespace. */
	if (!forked || parent != identity->pid)
		identity->pid_namespace = stat("/proc/self/ns/pid", &status) ? 0 : status.st_ino;
	if (mc_arena && !mc_process.sandboxed)
		mc_clock_align(mc_process.settings.time_offset_ns);
	identity->start_ns = mc_now();
	identity->pid = getpid();
	identity->parent_pid = parent;
	identity->forked = forked;
	mc_image.id = mc_mix(mc_mix(mc_mix(mc_image.id, identity->start_ns), identity->pid),
			     mc_process.settings.recording ^ (uintptr_t)&mc_image) |
		      1;
}

static void announce(struct mc_writer *writer)
{
	size_t length = strlen(mc_image.path), size = sizeof(spare_record) + length + 1;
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
	uint32_t inherited = mc_image.record->troubles &
			     (1U << MC_TROUBLE_UNPATCHED | 1U << MC_TROUBLE_SANDBOXED);
	struct mc_writer writer = { .id = MC_FIRST_LANE };

	mc_image.record = &spare_record;
	mc_image.serial++;
	identify(forked);
	mc_blocks_reset();
	mc_peak_reset();
	if (mc_arena) {
		mc_arena_begin_image();
		announce(&writer);
		mc_image.record->troubles |= inherited;
	}
	mc_lanes_reset(&writer);
	advance_epoch();
}

void mc_image_notice_fork(void)
{
	if (likely(mc_load_acquire(mc_process.epoch)) || !mc_replace(&beginning, 0, 1))
		return;
	mc_self.lane = NULL;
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
	if (getpid() != mc_image.identity.pid)
		mc_store(mc_process.epoch, 0);
	mc_image_notice_fork();
}

static void choose_settings(void)
{
	bool every_block;

	if (!mc_arena)
		mc_process.settings = (struct mc_settings){
			.kinds = (1U << (MEMCALLER_KIND_IO + 1)) - 1,
			.depth = DEFAULT_DEPTH,
			.per_call = true,
			.patch_libc = !secure_getenv("MEMCALLER_NO_PATCH"),
		};
	every_block = mc_tracks(MEMCALLER_KIND_ACCESS);
	mc_process.always_timed_size = every_block ? 0 : ALWAYS_TIMED_SIZE;
	mc_process.history_size = UINT64_MAX;
	if (every_block || mc_tracks(MEMCALLER_KIND_FAULT))
		mc_process.history_size = mc_process.always_timed_size;
	mc_process.slow_walk = secure_getenv("MEMCALLER_SLOW_WALK");
}

bool mc_image_start(void)
{
	const char *arena = secure_getenv(MC_ARENA_VARIABLE);

	/* The collector knows of the exec, and says that the program went unrecorded. */
	if (arena && !mc_arena_attach(arena))
		return false;
	mc_process.epoch = mc_map_wiped_on_fork();
	if (!mc_process.epoch)
		return false;
	choose_settings();
	mc_clock_start();
	mc_program_path(mc_image.path);
	begin(false);
	return true;
}

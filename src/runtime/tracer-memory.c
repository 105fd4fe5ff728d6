/* SPDX-License-Identifier: MIT */
/*
 * A perf context makes the tracer allocate in a thread's first event, which may be the mmap that
 * malloc makes under its own lock. So the tracer's calloc is sent here, and inside our probes it
 * gets memory that isn't malloc's.
 */
#include <stdlib.h>

#include "runtime/dynamic.h"
#include "runtime/memory.h"
#include "runtime/tracer.h"

/* A thread takes one block, and one more for each counter. */
#define BLOCKS 16384

struct spares {
	struct {
		_Alignas(MC_LINE) char bytes[2 * MC_LINE];
	} blocks[BLOCKS];
	uint32_t taken[BLOCKS];
};

static struct spares *spares;
static pthread_key_t exit_key;

/* The tracer closes a thread's counters from a key like this; a later event would leak new ones. */
static void retire_thread(void *unused __attribute__((unused)))
{
	mc_self.tracer_retired = true;
}

static void *take_spare(void)
{
	if (!mc_load_acquire(&spares))
		mc_replace(&spares, NULL, mc_map_lasting(sizeof(*spares)));
	for (size_t i = 0; spares && i < BLOCKS; i++) {
		if (!mc_load(&spares->taken[i]) && mc_replace(&spares->taken[i], 0, 1)) {
			mc_clear_words(&spares->blocks[i], sizeof(*spares->blocks));
			pthread_setspecific(exit_key, spares);
			return &spares->blocks[i];
		}
	}
	return NULL;
}

static void *tracer_calloc(size_t count, size_t size)
{
	bool muted = mc_mute();
	void *block = NULL;
	size_t bytes;

	if (mc_self.firing && !__builtin_mul_overflow(count, size, &bytes) &&
	    bytes <= sizeof(*spares->blocks))
		block = take_spare();
	block = block ?: calloc(count, size);
	mc_self.muted = muted;
	return block;
}

static void tracer_free(void *block)
{
	size_t index = ((uintptr_t)block - (uintptr_t)mc_load(&spares)) / sizeof(*spares->blocks);
	bool muted = mc_mute();

	if (mc_load(&spares) && index < BLOCKS)
		mc_store_release(&spares->taken[index], 0);
	else
		free(block);
	mc_self.muted = muted;
}

/* Without it, the tracer keeps a thread's variables in blocks that libc will pass to free(). */
static bool has_tls(const struct link_map *library)
{
	struct mc_program_headers headers = mc_program_headers(library);

	for (unsigned int i = 0; i < headers.count; i++)
		if (headers.first[i].p_type == PT_TLS)
			return true;
	return false;
}

void mc_tracer_lend_memory(const struct link_map *library)
{
	if (has_tls(library) && !pthread_key_create(&exit_key, retire_thread) &&
	    mc_rebind_import(library, "free", tracer_free))
		mc_rebind_import(library, "calloc", tracer_calloc);
}

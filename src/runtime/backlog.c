/* SPDX-License-Identifier: MIT */
#include "runtime/tracer.h"

#include <sys/mman.h>

#include "base/seccomp.h"
#include "runtime/clock.h"
#include "runtime/memory.h"

/* For some 100,000 calls on a 64-bit CPU. Only what is used takes memory. */
#define CAPACITY (sizeof(long) * sizeof(long) << 19)
/* A multiple of every page size. Memory past this is given back after use. */
#define KEPT_BYTES ((size_t)1 << 16)

size_t mc_backlog_bytes;

static char *buffer;
static struct mc_thread_state *holder;

/* Fails for a signal handler that interrupted the holder, or if the holder is stuck. */
static bool lock(void)
{
	for (unsigned int attempt = 0; attempt < MC_PATIENCE; attempt++) {
		if (mc_replace(&holder, NULL, &mc_self))
			return true;
		if (mc_load(&holder) == &mc_self)
			break;
		mc_back_off(attempt);
	}
	return false;
}

static void unlock(void)
{
	mc_store_release(&holder, NULL);
}

static size_t size_for(const struct memcaller_call *payload)
{
	return MC_ROUND_UP(sizeof(struct mc_waiting_event) +
				   payload->stack.depth * sizeof(uintptr_t),
			   _Alignof(struct mc_waiting_event));
}

static bool append(unsigned int event, const struct memcaller_call *payload, bool selected)
{
	struct mc_waiting_event *waiting;

	buffer = buffer ?: mc_map_private(CAPACITY);
	if (!buffer || size_for(payload) > CAPACITY - mc_backlog_bytes)
		return false;
	waiting = (struct mc_waiting_event *)(buffer + mc_backlog_bytes);
	waiting->payload = *payload;
	waiting->payload.stack.frames = waiting->frames;
	waiting->event = event;
	waiting->selected = selected;
	for (unsigned int i = 0; i < payload->stack.depth; i++)
		waiting->frames[i] = payload->stack.frames[i];
	mc_store_release(&mc_backlog_bytes, mc_backlog_bytes + size_for(payload));
	return true;
}

void mc_backlog_add(unsigned int event, const struct memcaller_call *payload, bool selected)
{
	bool locked = lock();

	if (!locked || !append(event, payload, selected))
		mc_image_warn(MC_WARNING_BACKLOG_FULL);
	if (locked)
		unlock();
}

void mc_backlog_drain(mc_backlog_taker *take, void *data)
{
	uintptr_t spare;

	if (!lock())
		return;
	for (size_t at = 0; take && at < mc_backlog_bytes;) {
		struct mc_waiting_event *waiting = (struct mc_waiting_event *)(buffer + at);

		at += size_for(&waiting->payload);
		take(waiting, data);
	}
	spare = MC_ROUND_UP((uintptr_t)buffer + 1, KEPT_BYTES);
	if (mc_backlog_bytes > 2 * KEPT_BYTES)
		mc_syscall(SYS_madvise, spare, (mc_backlog_bytes - KEPT_BYTES) & -KEPT_BYTES,
			   MADV_DONTNEED);
	mc_store_release(&mc_backlog_bytes, 0);
	unlock();
}

void mc_backlog_reset(void)
{
	buffer = NULL;
	holder = NULL;
	mc_backlog_bytes = 0;
}

/* SPDX-License-Identifier: MIT */
#include "record/samplers/events.h"

#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each store of the tail takes a cache line from the program's CPU. */
#define PUBLISH_EVERY_BYTES 2048

bool mc_ring_map(struct mc_ring *ring, int fd, size_t size)
{
	size_t page = getpagesize();
	uint8_t *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return false;
	*ring = (struct mc_ring){ .control = (void *)memory, .data = memory + page, .size = size };
	return true;
}

void mc_ring_unmap(struct mc_ring *ring)
{
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->size);
	g_free(ring->spare);
}

/* A 32-bit CPU may have no 64-bit atomics, and needs none for the half that matters. */
static uint32_t *low_half(__u64 *position)
{
	return (uint32_t *)position + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

void mc_ring_refresh(struct mc_ring *ring)
{
	ring->head = __atomic_load_n(low_half(&ring->control->data_head), __ATOMIC_ACQUIRE);
}

/* Records are whole words, so a header is in one piece. */
static const struct perf_event_header *oldest(const struct mc_ring *ring)
{
	return (const void *)(ring->data + (ring->tail & (ring->size - 1)));
}

bool mc_ring_peek(struct mc_ring *ring, struct mc_perf_record *record)
{
	struct mc_cursor bytes;
	size_t before_end;

	if (ring->head == ring->tail)
		return false;
	bytes = mc_cursor_native(oldest(ring), oldest(ring)->size);
	before_end = ring->data + ring->size - bytes.next;
	if (bytes.left > before_end) {
		ring->spare = g_realloc(ring->spare, bytes.left);
		memcpy(ring->spare + before_end, ring->data, bytes.left - before_end);
		bytes.next = memcpy(ring->spare, bytes.next, before_end);
	}
	return mc_perf_record_take(&bytes, record);
}

void mc_ring_consume(struct mc_ring *ring)
{
	ring->tail += oldest(ring)->size;
	if (ring->tail != ring->head && ring->tail - ring->published_tail < PUBLISH_EVERY_BYTES)
		return;
	/* The kernel compares positions modulo the ring's size, so the high half may stay 0. */
	__atomic_store_n(low_half(&ring->control->data_tail), ring->tail, __ATOMIC_RELEASE);
	ring->published_tail = ring->tail;
}

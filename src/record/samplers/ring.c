/* SPDX-License-Identifier: MIT */
#include "record/samplers/ring.h"

#include <string.h>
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
	ring->control = NULL;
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

static const void *at(const struct mc_ring *ring, size_t offset)
{
	return ring->data + ((ring->tail + offset) & (ring->size - 1));
}

const struct perf_event_header *mc_ring_peek(const struct mc_ring *ring)
{
	return ring->head == ring->tail ? NULL : at(ring, 0);
}

uint64_t mc_ring_word(const struct mc_ring *ring, size_t offset)
{
	return *(const uint64_t *)at(ring, offset);
}

const struct perf_event_header *mc_ring_record(const struct mc_ring *ring, void *spare)
{
	const struct perf_event_header *header = at(ring, 0);
	size_t before_end = ring->data + ring->size - (const uint8_t *)header;

	if (header->size <= before_end)
		return header;
	memcpy(spare, header, before_end);
	memcpy((uint8_t *)spare + before_end, ring->data, header->size - before_end);
	return spare;
}

void mc_ring_consume(struct mc_ring *ring)
{
	const struct perf_event_header *header = at(ring, 0);

	ring->tail += header->size;
	if (ring->tail != ring->head && ring->tail - ring->published_tail < PUBLISH_EVERY_BYTES)
		return;
	/* The kernel compares positions modulo the ring's size, so the high half may stay 0. */
	__atomic_store_n(low_half(&ring->control->data_tail), ring->tail, __ATOMIC_RELEASE);
	ring->published_tail = ring->tail;
}

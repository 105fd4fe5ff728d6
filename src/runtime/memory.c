/* SPDX-License-Identifier: MIT */
#include "runtime/memory.h"

#include <sys/mman.h>

#include "base/seccomp.h"
#include "runtime/shm.h"
#include "unwind/system.h"

#define FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

struct mapping {
	_Alignas(MC_LINE) struct mapping *next;
	size_t size;
};

struct lasting_block {
	size_t taken;
	_Alignas(16) char data[65536 - 16];
};

static struct mapping *current, *inherited;
static struct lasting_block *lasting;
static struct mc_range reserve;
static size_t reserve_taken;

/* mremap() keeps a mapping unlocked, so only one page is ever charged to the program's limit. */
static void *map_unlocked(size_t size)
{
	void *page = mc_map(1, PROT_READ | PROT_WRITE, FLAGS, -1);
	long grown;

	if (!page)
		return NULL;
	mc_syscall(SYS_munlock, page, 1);
	grown = mc_syscall(SYS_mremap, page, 1, size, MREMAP_MAYMOVE);
	if (grown != -1)
		return (void *)grown;
	mc_unmap(page, 1);
	return NULL;
}

static void *take_reserved(size_t size)
{
	size_t start;

	size = MC_ROUND_UP(size, MC_LINE);
	do
		start = mc_load(&reserve_taken);
	while (size <= reserve.size - start && !mc_replace(&reserve_taken, start, start + size));
	return size <= reserve.size - start ? (void *)(reserve.start + start) : NULL;
}

static void *map_pages(size_t size)
{
	void *pages = mc_process.locks_future ? map_unlocked(size) : NULL;

	return pages ?: mc_map(size, PROT_READ | PROT_WRITE, FLAGS, -1) ?: take_reserved(size);
}

void mc_memory_reserve(size_t size)
{
	void *pages = reserve.size ? NULL : map_pages(size);

	if (pages)
		reserve = (struct mc_range){ (uintptr_t)pages, size };
}

static void keep_if_next(struct mc_range *next, struct mc_range own, uintptr_t address)
{
	if (own.start + own.size > address && (!next->size || own.start < next->start))
		*next = own;
}

struct mc_range mc_own_memory_from(uintptr_t address)
{
	struct mapping *lists[] = { mc_load_acquire(&current), inherited };
	struct mc_range next = { 0 };

	keep_if_next(&next, mc_shm_range(), address);
	keep_if_next(&next, reserve, address);
	for (size_t i = 0; i < MC_ARRAY_SIZE(lists); i++)
		for (struct mapping *mapping = lists[i]; mapping; mapping = mapping->next)
			keep_if_next(&next, (struct mc_range){ (uintptr_t)mapping, mapping->size },
				     address);
	return next;
}

void *mc_map_private(size_t size)
{
	struct mapping *mapping;

	size += sizeof(*mapping);
	mapping = map_pages(size);
	if (!mapping) {
		mc_image_warn(MC_WARNING_NO_MEMORY);
		return NULL;
	}
	mc_history_own(mapping, size);
	mapping->size = size;
	do
		mapping->next = mc_load(&current);
	while (!mc_replace(&current, mapping->next, mapping));
	return mapping + 1;
}

void *mc_map_wiped_on_fork(void)
{
	void *page = map_pages(1);

	if (page)
		mc_syscall(SYS_madvise, page, 1, MADV_WIPEONFORK);
	return page;
}

void *mc_map_lasting(size_t size)
{
	void *pages = map_pages(size);

	if (pages)
		mc_history_own(pages, size);
	return pages;
}

void *mc_take_lasting(size_t size)
{
	struct lasting_block *block = mc_load_acquire(&lasting);

	size = MC_ROUND_UP(size, 16);
	if (block) {
		size_t start = mc_fetch_add(&block->taken, size);

		if (start + size <= sizeof(block->data))
			return block->data + start;
	}
	block = mc_map_lasting(sizeof(*block));
	if (!block)
		return NULL;
	block->taken = size;
	mc_store_release(&lasting, block);
	return block->data;
}

/*
 * A signal handler may have forked in the middle of a hook, which will go on to use the parent's
 * memory. So that memory is kept, untouched, until the next generation.
 */
void mc_memory_after_fork(void)
{
	for (struct mapping *mapping = inherited, *next; mapping; mapping = next) {
		next = mapping->next;
		if (!mc_range_has(&reserve, (uintptr_t)mapping))
			mc_unmap(mapping, mapping->size);
	}
	inherited = current;
	current = NULL;
	mc_process.locks_future = false;
}

/* SPDX-License-Identifier: MIT */
#include "runtime/memory.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/arena.h"
#include "runtime/image.h"
#include "unwind/system.h"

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

static void *map_pages(size_t size)
{
	void *pages = mc_raw_mmap(NULL, size, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return pages == MAP_FAILED ? NULL : pages;
}

void *mc_map_private(size_t size)
{
	struct mapping *mapping;

	size += sizeof(*mapping);
	mapping = map_pages(size);
	if (!mapping) {
		mc_image_trouble(MC_TROUBLE_NO_MEMORY);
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
		syscall(SYS_madvise, page, 1, MADV_WIPEONFORK);
	return page;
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
	block = map_pages(sizeof(*block));
	if (!block)
		return NULL;
	mc_history_own(block, sizeof(*block));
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
		syscall(SYS_munmap, mapping, mapping->size);
	}
	inherited = current;
	current = NULL;
}

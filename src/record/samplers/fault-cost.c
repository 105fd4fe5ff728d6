/* SPDX-License-Identifier: MIT */
/* What page faults cost on this machine: the kernel reports no time for them. */
#include "common/proc.h"
#include "record/samplers/rows.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define TRIALS 9
#define PAGES_PER_TRIAL 32

/* A major fault also waits for storage, which can't be tried here. This is a fast disk's read. */
#define STORAGE_WAIT_NS 100000

static struct {
	uint64_t page_size;
	uint64_t fault_ns; /* to take a fault on fresh memory */
	uint64_t clear_ns; /* to zero each further page of a huge one */
} costs;

static int by_value(const void *left, const void *right)
{
	return MC_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The median leaves out the trials that lost the CPU. */
static uint64_t typical_per_page(uint64_t trials_ns[TRIALS])
{
	qsort(trials_ns, TRIALS, sizeof(*trials_ns), by_value);
	return trials_ns[TRIALS / 2] / PAGES_PER_TRIAL;
}

/* No page is given back before the end, or the next trial would get it warm. */
static void measure(void)
{
	size_t size = PAGES_PER_TRIAL * costs.page_size;
	char *all = mmap(NULL, TRIALS * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			 -1, 0);
	uint64_t fault_ns[TRIALS], clear_ns[TRIALS];

	if (all == MAP_FAILED)
		return;
	madvise(all, TRIALS * size, MADV_NOHUGEPAGE);
	for (size_t trial = 0; trial < TRIALS; trial++) {
		char *pages = all + trial * size;
		uint64_t began_ns = mc_monotonic_ns();

		for (size_t offset = 0; offset < size; offset += costs.page_size)
			((volatile char *)pages)[offset] = 1;
		fault_ns[trial] = mc_monotonic_ns() - began_ns;
		explicit_bzero(pages, size);
		clear_ns[trial] = mc_monotonic_ns() - began_ns - fault_ns[trial];
	}
	munmap(all, TRIALS * size);
	costs.fault_ns = typical_per_page(fault_ns);
	costs.clear_ns = typical_per_page(clear_ns);
}

struct mc_sampled_counts mc_fault_counts(enum mc_fault_type type, uint64_t faults,
					 uint64_t page_size)
{
	uint64_t each_ns;

	if (!costs.page_size) {
		costs.page_size = getpagesize();
		measure();
	}
	each_ns = costs.fault_ns + (type == MC_FAULT_MAJOR ? STORAGE_WAIT_NS : 0);
	if (page_size > costs.page_size)
		each_ns += (page_size / costs.page_size - 1) * costs.clear_ns;
	return (struct mc_sampled_counts){
		.calls = faults,
		.bytes = faults * MAX(page_size, costs.page_size),
		.time_ns = faults * each_ns,
	};
}

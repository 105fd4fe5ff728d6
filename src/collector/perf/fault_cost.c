/* SPDX-License-Identifier: MIT */
#include "collector/perf/fault_cost.h"

#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define TRIALS 3
#define PAGES_PER_TRIAL 32

/* A major fault also waits for storage, which can't be tried here. This is a fast disk's read. */
#define STORAGE_WAIT_NS 100000

struct costs {
	uint64_t page_size;
	uint64_t fault_ns; /* to take a fault on fresh memory */
	uint64_t clear_ns; /* to zero each further page of a huge one */
};

uint64_t mc_monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* Keeps the quickest, since a trial can only be disturbed into taking longer. */
static void keep_least(uint64_t *least, uint64_t began_ns)
{
	uint64_t each = (mc_monotonic_ns() - began_ns) / PAGES_PER_TRIAL;

	if (!*least || each < *least)
		*least = each;
}

static void try_faults(struct costs *costs)
{
	size_t size = PAGES_PER_TRIAL * costs->page_size;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t began_ns = mc_monotonic_ns();

	if (pages == MAP_FAILED)
		return;
	for (size_t offset = 0; offset < size; offset += costs->page_size)
		((volatile char *)pages)[offset] = 1;
	keep_least(&costs->fault_ns, began_ns);
	began_ns = mc_monotonic_ns();
	explicit_bzero(pages, size);
	keep_least(&costs->clear_ns, began_ns);
	munmap(pages, size);
}

static const struct costs *measured_costs(void)
{
	static struct costs costs;

	if (!costs.page_size) {
		costs.page_size = getpagesize();
		for (int i = 0; i < TRIALS; i++)
			try_faults(&costs);
	}
	return &costs;
}

struct mc_sampled_counts mc_fault_counts(enum mc_fault_type type, uint64_t faults,
					 uint64_t page_size)
{
	const struct costs *costs = measured_costs();
	uint64_t each_ns = costs->fault_ns + (type == MC_FAULT_MAJOR ? STORAGE_WAIT_NS : 0);

	if (page_size > costs->page_size)
		each_ns += (page_size / costs->page_size - 1) * costs->clear_ns;
	return (struct mc_sampled_counts){
		.calls = faults,
		.bytes = faults * MAX(page_size, costs->page_size),
		.time_ns = faults * each_ns,
	};
}

const char *mc_fault_op(enum mc_fault_type type)
{
	return type == MC_FAULT_MAJOR ? "major" : "minor";
}

// SPDX-License-Identifier: MIT
/* One loop walks three tables: a static one, and two from the heap that have one address in turn.
 */
#include <malloc.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "keep.h"

#define MIB (1 << 20)

static char histogram[MIB] __attribute__((aligned(65536)));

KEEP_FUNCTION static char *new_index(void)
{
	char *table = malloc(8 * MIB); /* @index */

	KEEP(table);
	return table;
}

KEEP_FUNCTION static char *new_cache(void)
{
	char *table = malloc(8 * MIB); /* @cache */

	KEEP(table);
	return table;
}

KEEP_FUNCTION static void update(char *table, size_t size, size_t page)
{
	for (size_t i = page; i < size; i += page)
		((volatile char *)table)[i] = 1; /* @update */
}

int main(void)
{
	size_t page = getpagesize();
	char *table;

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	mallopt(M_MMAP_THRESHOLD, MIB);
	update(table = new_index(), 8 * MIB, page);
	free(table);
	update(table = new_cache(), 2 * MIB, page);
	free(table);
	update(histogram, sizeof(histogram), page);
	return 0;
}

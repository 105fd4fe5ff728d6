// SPDX-License-Identifier: MIT
/*
 * tuned_malloc PART...: work that malloc's settings may help, beside work that they may harm. Each
 * part runs in turn, in a thread of its own.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "keep.h"

#define MIB ((size_t)1 << 20)

static void hold(size_t count, size_t size)
{
	void **list = NULL;

	for (size_t i = 0; i < count; i++) {
		void **next = malloc(size);

		*next = list;
		list = next;
	}
	for (void **next; list; list = next) {
		next = *list;
		free(list);
	}
}

KEEP_FUNCTION static void fill_buffers(int count, size_t size)
{
	while (count--) {
		void *buffer = malloc(size);

		KEEP(memset(buffer, 1, size));
		free(buffer);
	}
}

KEEP_FUNCTION static void clear_tables(int count, size_t size)
{
	while (count--) {
		void *table = calloc(1, size);

		KEEP(table);
		free(table);
	}
}

static void *run_part(void *part)
{
	if (!strcmp(part, "records"))
		hold(4000, 3000);
	else if (!strcmp(part, "batches"))
		hold(12, 1000000);
	else if (!strcmp(part, "recycled"))
		fill_buffers(12, 20 * MIB);
	else if (!strcmp(part, "fresh"))
		fill_buffers(5, 34 * MIB);
	else if (!strcmp(part, "huge"))
		fill_buffers(3, 65 * MIB);
	else if (!strcmp(part, "sparse"))
		clear_tables(100, 40 * MIB);
	return NULL;
}

int main(int argc, char **argv)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* Huge pages would hide the count of faults. */
	for (int i = 1; i < argc; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, run_part, argv[i]);
		pthread_join(thread, NULL);
	}
	return 0;
}

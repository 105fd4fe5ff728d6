// SPDX-License-Identifier: MIT
/*
 * worker_arenas [recycle|guards]: workers build lists, and glibc grows their arenas with mprotect.
 * With "recycle" they free as they go; with "guards" they call mprotect themselves.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "keep.h"
#include "mode.h"

#define WORKERS 3
#define RECORDS 4000

struct record {
	struct record *next;
	char text[3000];
};

KEEP_FUNCTION static struct record *new_record(struct record *next)
{
	struct record *record = malloc(sizeof(*record));

	record->next = next;
	return record;
}

KEEP_FUNCTION static void *load_records(void *list)
{
	for (int i = 0; i < RECORDS; i++)
		list = new_record(list); /* @load */
	KEEP(list);
	return list;
}

KEEP_FUNCTION static void *recycle_records(void *unused)
{
	for (int i = 0; i < RECORDS; i++)
		free(new_record(NULL));
	return unused;
}

KEEP_FUNCTION static void *toggle_guard(void *unused)
{
	void *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < RECORDS; i++)
		mprotect(page, 4096, i % 2 ? PROT_READ : PROT_NONE);
	return unused;
}

int main(int argc, char **argv)
{
	void *(*work)(void *) = MODE_IS("recycle") ? recycle_records : load_records;
	pthread_t workers[WORKERS];
	void *lists[WORKERS];

	for (int i = 0; i < WORKERS; i++)
		pthread_create(&workers[i], NULL, MODE_IS("guards") ? toggle_guard : work, NULL);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], &lists[i]);
	for (int i = 0; i < WORKERS; i++) {
		for (struct record *record = lists[i], *next; record; record = next) {
			next = record->next;
			free(record);
		}
	}
	return 0;
}

/* SPDX-License-Identifier: MIT */
/* scribbler SEED BYTE EVERY: counts, awaits input, overwrites one word in EVERY, and counts on. */
#include "scenario.h"

#include <stdint.h>
#include <sys/shm.h>

#define SCRIBBLED_BYTES (16 << 20)

static void work(void)
{
	for (int i = 0; i < 1000; i++) {
		void *block = malloc(ten + i);

		counted();
		KEEP(block);
		free(block);
	}
}

static void *work_in_thread(void *unused)
{
	work();
	return unused;
}

int main(int argc, char **argv)
{
	const char *id = getenv("MEMCALLER_ARENA");
	static atomic_uint calls;
	unsigned int seed;
	char *arena;

	check(argc == 4 && id, "usage");
	seed = atoi(argv[1]);
	arena = shmat(atoi(id), NULL, 0);
	tally = &calls;
	work();
	getchar();
	for (size_t at = 0; at < SCRIBBLED_BYTES; at += 8)
		if (rand_r(&seed) % atoi(argv[3]) == 0)
			*(uint64_t *)(arena + at) = UINT64_MAX / 255 * atoi(argv[2]);
	work();
	pthread_join(start_thread(work_in_thread), NULL);
	if (!fork())
		work();
	else if (wait(NULL) > 0)
		puts("survived");
	return 0;
}

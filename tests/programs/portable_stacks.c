/* SPDX-License-Identifier: MIT */
/*
 * One copy at the end of each kind of stack that a CPU's port must unwind, a few blocks, and a call
 * that libc makes itself. Built with -DLIBRARY, it is the library that its argument names.
 */
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "keep.h"

static char from[1 << 20], to[1 << 20];

static KEEP_FUNCTION void copy(size_t size)
{
	KEEP(memcpy(to, from, size)); /* @copy */
}

#ifdef LIBRARY
void in_library(void)
{
	for (int i = 0; i < 30; i++)
		copy(300);
	KEEP(to);
}
#else
/* More than 2^32 bytes in all, to cross a 32-bit counter. */
static KEEP_FUNCTION void in_bulk(void)
{
	for (int i = 0; i < 4100; i++)
		copy(1 << 20); /* @bulk */
	KEEP(to);
}

static KEEP_FUNCTION void *in_thread(void *unused)
{
	for (int i = 0; i < 1000; i++)
		copy(10);
	return unused;
}

static KEEP_FUNCTION void in_handler(int number)
{
	copy(77);
	KEEP(number);
}

static KEEP_FUNCTION void interrupted(void)
{
	KEEP(raise(SIGUSR1));
}

static KEEP_FUNCTION void in_growing_frame(size_t room, size_t size)
{
	KEEP(alloca(room));
	copy(size);
	KEEP(to);
}

static KEEP_FUNCTION void under_large_frame(void)
{
	char room[512];

	KEEP(room);
	in_growing_frame(16, 3);
	KEEP(room);
}

/* For one size of room, the copy has the other caller's stack pointer and stale return address. */
static KEEP_FUNCTION void under_small_frame(size_t room)
{
	in_growing_frame(room, 5);
	KEEP(to);
}

static KEEP_FUNCTION void allocate(void)
{
	for (int i = 0; i < 100; i++) {
		void *block = malloc(1000);

		KEEP(block);
		if (i >= 10)
			free(block);
	}
} /* NOLINT(clang-analyzer-unix.Malloc): ten blocks are to stay live */

static KEEP_FUNCTION void print(void)
{
	puts("portable");
	KEEP(fflush(stdout));
}

int main(int argc, char **argv)
{
	void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
	pthread_t thread;

	signal(SIGUSR1, in_handler);
	interrupted();
	if (!library || pthread_create(&thread, NULL, in_thread, NULL))
		return 1;
	((void (*)(void))dlsym(library, "in_library"))();
	in_bulk();
	for (size_t room = 8; room <= 800; room += 8) {
		under_large_frame();
		under_small_frame(room);
	}
	allocate();
	print();
	return pthread_join(thread, NULL);
}
#endif

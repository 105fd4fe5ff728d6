/* SPDX-License-Identifier: MIT */
// A C++ library, built under several names, that is busy while it is loaded and unloaded.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <new>

#include "keep.h"

#ifndef NAME
#define NAME guest
#endif

static __thread char thread_data[64];
static volatile size_t size = 33, too_much = SIZE_MAX / 2;

extern "C" KEEP_FUNCTION void NAME()
{
	char *block = new char[size];

	KEEP(memcpy(thread_data, block, size));
	delete[] block;
	KEEP(0);
}

__attribute__((constructor)) static void on_load()
{
	NAME();
	KEEP(0);
}

__attribute__((destructor)) static void on_unload()
{
	NAME();
	KEEP(0);
}

extern "C" void run_out_of_memory()
{
	try {
		void *block = operator new(too_much);

		KEEP(block);
		operator delete(block);
	} catch (const std::bad_alloc &) {
		puts("caught");
	}
}

/* SPDX-License-Identifier: MIT */
// Allocates and releases in every way, once each from a function with_NAME.
#include <cassert>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <malloc.h>
#include <new>
#include <thread>

#include "keep.h"

using std::nothrow;

static const std::align_val_t wide{ 64 };
static volatile size_t too_much = SIZE_MAX / 2;

static void *by_posix_memalign(size_t size)
{
	void *block;

	return posix_memalign(&block, 64, size) ? nullptr : block;
}

// clang-format off
#define PAIRS(F) \
	F(malloc, malloc(128), free(block)) \
	F(calloc, calloc(2, 64), free(block)) \
	F(realloc, realloc(none, 128), free(block)) \
	F(reallocarray, reallocarray(none, 2, 64), free(block)) \
	F(aligned_alloc, aligned_alloc(64, 128), free(block)) \
	F(posix_memalign, by_posix_memalign(128), free(block)) \
	F(memalign, memalign(64, 128), free(block)) \
	F(valloc, valloc(128), free(block)) \
	F(new, operator new(128), operator delete(block)) \
	F(new_sized, operator new(128), operator delete(block, 128)) \
	F(new_nothrow, operator new(128, nothrow), operator delete(block, nothrow)) \
	F(new_aligned, operator new(128, wide), operator delete(block, wide)) \
	F(new_aligned_sized, operator new(128, wide), operator delete(block, 128, wide)) \
	F(new_aligned_nothrow, operator new(128, wide, nothrow), operator delete(block, wide, nothrow)) \
	F(new_array, operator new[](128), operator delete[](block)) \
	F(new_array_sized, operator new[](128), operator delete[](block, 128)) \
	F(new_array_nothrow, operator new[](128, nothrow), operator delete[](block, nothrow)) \
	F(new_array_aligned, operator new[](128, wide), operator delete[](block, wide)) \
	F(new_array_aligned_sized, operator new[](128, wide), operator delete[](block, 128, wide)) \
	F(new_array_aligned_nothrow, operator new[](128, wide, nothrow), \
	  operator delete[](block, wide, nothrow))
// clang-format on

#define WITH(name, allocate, release)              \
	KEEP_FUNCTION void with_##name(void *none) \
	{                                          \
		void *block = allocate;            \
                                                   \
		KEEP(none);                        \
		KEEP(block);                       \
		release;                           \
		KEEP(0);                           \
	}
PAIRS(WITH)

KEEP_FUNCTION static void *allocate(size_t size)
{
	void *block = malloc(size);

	KEEP(block);
	return block;
}

KEEP_FUNCTION void keeps_after_failed_realloc()
{
	void *block = allocate(300);

	errno = 0;
	block = realloc(block, too_much);
	// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the leak is counted
	assert(!block && errno == ENOMEM);
}

KEEP_FUNCTION void fails()
{
	assert(!allocate(too_much));
	assert(!by_posix_memalign(too_much));
	assert(!operator new(too_much, nothrow));
	try {
		KEEP(operator new[](too_much)); // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)
		abort();
	} catch (const std::bad_alloc &) {
	}
}

KEEP_FUNCTION void grows_then_empties()
{
	void *block = realloc(allocate(10), 5000);

	free(realloc(block, 0)); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
	KEEP(0);
}

KEEP_FUNCTION void *outlasts_another()
{
	void *block = allocate(40);

	free(allocate(50));
	KEEP(0);
	return block;
}

KEEP_FUNCTION void makes_the_peak()
{
	free(allocate(3 << 20));
	KEEP(0);
}

KEEP_FUNCTION void hands_over()
{
	std::thread([](void *block) { free(block); }, allocate(70)).join();
}

#define RUN(name, allocate, release) with_##name(nullptr);

int main()
{
	PAIRS(RUN)
#ifndef WITHOUT_FAILURES // Some allocators abort instead.
	fails();
	keeps_after_failed_realloc();
#endif
	grows_then_empties();

	void *held = outlasts_another();

	makes_the_peak();
	free(held);
	hands_over();
}

// SPDX-License-Identifier: MIT
/* One copy, through each sort of C++ function that compilers describe differently. */
#include <cstring>

#include "keep.h"

#define INLINED inline __attribute__((always_inline))

static char source[4096], target[4096];
static volatile size_t amount = 1000;

namespace shop
{
template <typename Item> struct Basket {
	INLINED void fill(Item)
	{
		KEEP(memcpy(target, source, amount));
	}
};

namespace
{
struct Clerk {
	INLINED void pack()
	{
		Basket<int>().fill(1);
	}
};
} // namespace

__attribute__((noinline)) void order(const char *)
{
	auto step = []() __attribute__((noinline))
	{
		Clerk().pack();
		amount = amount + 1;
	};

	step();
	amount = amount + 1;
}
} // namespace shop

int main(int, char **argv)
{
	KEEP(source);
	shop::order(argv[0]);
	return amount == 0;
}

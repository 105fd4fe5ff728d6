// SPDX-License-Identifier: MIT
/* Copies through one plain and two inlined frames. It includes no header, so any CPU can build it.
 */
#include "keep.h"

void *memcpy(void *to, const void *from, __SIZE_TYPE__ size);

static char source[4096], target[4096];
static volatile __SIZE_TYPE__ amount = 1000;

static inline __attribute__((always_inline)) void inner(void)
{
	KEEP(memcpy(target, source, amount)); /* @inner */
}

static inline __attribute__((always_inline)) void outer(void)
{
	inner(); /* @outer */
	amount++;
}

__attribute__((noinline)) static void worker(void)
{
	outer(); /* @worker */
	amount++;
}

#ifdef WITH_DEAD_CODE
#define TEN_TIMES(code) code code code code code code code code code code

/* Larger than the rest of the program. With --gc-sections, its lines stay behind at address 0. */
void never_called(void)
{
	TEN_TIMES(TEN_TIMES(TEN_TIMES(outer();)))
}
#endif

int main(void)
{
	KEEP(source);
	worker(); /* @main */
	return amount == 0;
}

// SPDX-License-Identifier: MIT
/* One function that copies on two lines, one that does on one, and one huge mapping among many. */
#include <string.h>
#include <sys/mman.h>

#include "keep.h"

static char from[4 << 20], to[sizeof(from)];
static volatile size_t size = sizeof(from);

KEEP_FUNCTION static void twice(void)
{
	for (int i = 0; i < 40; i++) {
		KEEP(memcpy(to, from, size));
		KEEP(memcpy(from, to, size));
	}
}

KEEP_FUNCTION static void once(void)
{
	for (int i = 0; i < 40; i++)
		KEEP(memcpy(to, from, size)); /* @once */
}

KEEP_FUNCTION static void toggle(void *page)
{
	for (int i = 0; i < 1000; i++)
		mprotect(page, 1, i % 2 ? PROT_READ : PROT_NONE);
}

int main(void)
{
	void *huge =
		mmap(NULL, 256 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); /* @huge */

	twice();
	once();
	toggle(huge);
	return 0;
}

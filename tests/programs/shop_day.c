// SPDX-License-Identifier: MIT
/* Callers that rank differently by bytes and by calls, and a leak. An argument changes the mix. */
#include <stdlib.h>
#include <string.h>

#include "keep.h"

static char source[1 << 20], target[1 << 20];

#define COPIER(name)                                           \
	KEEP_FUNCTION static void name(int calls, size_t size) \
	{                                                      \
		KEEP(source);                                  \
		while (calls--)                                \
			KEEP(memcpy(target, source, size));    \
	}

COPIER(load_pallets)
COPIER(pack_boxes)
COPIER(print_labels)
COPIER(wrap_gifts)

KEEP_FUNCTION static void lose_receipts(void)
{
	for (int i = 0; i < 1000; i++)
		KEEP(malloc(20000)); /* NOLINT(clang-analyzer-unix.Malloc) */
}

KEEP_FUNCTION static void ship(int later)
{
	load_pallets(later ? 6 : 3, 1 << 20);
	pack_boxes(64, 1 << 14);
	KEEP(later);
}

int main(int argc, char **argv)
{
	KEEP(argv);
	ship(argc > 1);
	if (argc > 1)
		wrap_gifts(16, 1 << 14);
	else
		print_labels(8192, 32);
	lose_receipts();
	return 0;
}

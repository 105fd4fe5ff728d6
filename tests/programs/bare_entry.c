// SPDX-License-Identifier: MIT
/* Work under an entry point with no unwind rule, like a fiber's. -DENTRY compiles that entry. */
#include <stdlib.h>

#include "keep.h"

void enter(void (*body)(void));

#ifdef ENTRY

void enter(void (*body)(void))
{
	body();
	KEEP(body);
}

#else

static void work(void)
{
	for (int i = 0; i < 100; i++) {
		void *block = malloc(99);

		KEEP(block);
		free(block);
	}
}

int main(void)
{
	enter(work);
	return 0;
}

#endif

// SPDX-License-Identifier: MIT
/* Two functions with the same code, which a compiler or a linker may fold into one. */
#include <stdlib.h>

#include "keep.h"

#define TWIN(name)                                       \
	static __attribute__((noinline)) void name(void) \
	{                                                \
		kept = malloc(777);                      \
	}

static void *volatile kept;

TWIN(never)
TWIN(called)

int main(int argc, char **argv)
{
	if (argc > 5)
		never();
	called();
	KEEP(argv);
	return 0;
}

/* SPDX-License-Identifier: MIT */
/* Fires one of the provider's tracepoints from an application's own code. */
#define LTTNG_UST_TRACEPOINT_DEFINE
#include <memcaller/tracepoints.h>

#include <stdio.h>

static int unwound;

static void unwind(struct memcaller_call *call)
{
	call->stack.frames = &call->caller;
	call->stack.depth = 1;
	unwound++;
}

/* Prints how many of its three calls were unwound. */
int main(void)
{
	for (uint64_t size = 100; size <= 10000; size *= 10) {
		struct memcaller_call call = {
			.op = "dma_copy", .size = size, .caller = (uintptr_t)main, .unwind = unwind
		};

		lttng_ust_tracepoint(memcaller, copy, &call);
	}
	printf("%d\n", unwound);
	return 0;
}

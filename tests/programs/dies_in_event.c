/* SPDX-License-Identifier: MIT */
/* Crashes between reserving an event and committing it: the tracer can't read the frames. */
#define LTTNG_UST_TRACEPOINT_DEFINE
#include <memcaller/tracepoints.h>

int main(void)
{
	struct memcaller_call call = { .stack = { .frames = (const uintptr_t *)8, .depth = 4 } };

	lttng_ust_tracepoint(memcaller, copy, &call);
	return 0;
}

/* SPDX-License-Identifier: MIT */
/* bare_tracepoint COUNT DEPTH: fires events like a per-call recording's, and does nothing else. */
#define LTTNG_UST_TRACEPOINT_DEFINE
#include <memcaller/tracepoints.h>

#include <stdlib.h>

int main(int argc, char **argv)
{
	static uintptr_t frames[MEMCALLER_MAX_DEPTH];
	struct memcaller_call call = { .op = "memcpy", .stack.frames = frames };

	if (argc != 3)
		return 2;
	call.stack.depth = strtol(argv[2], NULL, 10);
	for (long left = strtol(argv[1], NULL, 10); left; left--)
		lttng_ust_tracepoint(memcaller, copy, &call);
	return 0;
}

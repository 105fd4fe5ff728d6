// SPDX-License-Identifier: MIT
/*
 * scratch_blocks [queued|large|stack|kept]: a scratch block for each message, freed at once. When
 * "queued", as many blocks each outlive the next few. A "large" one suits no stack. The rest are
 * the remedies.
 */
#include <stdlib.h>

#include "keep.h"
#include "mode.h"

#define MESSAGES 300000
#define QUEUE_LENGTH 8

KEEP_FUNCTION static void format_message(size_t size)
{
	char *scratch = malloc(size); /* @scratch */

	KEEP(scratch);
	free(scratch);
}

KEEP_FUNCTION static void format_in(char *kept)
{
	char scratch[96];

	KEEP(kept ?: scratch);
}

KEEP_FUNCTION static void queue_messages(void)
{
	void *queue[QUEUE_LENGTH] = { NULL };

	for (int i = 0; i < MESSAGES + QUEUE_LENGTH; i++) {
		free(queue[i % QUEUE_LENGTH]);
		queue[i % QUEUE_LENGTH] = i < MESSAGES ? malloc(96) : NULL;
		KEEP(queue);
	}
}

int main(int argc, char **argv)
{
	char *kept = MODE_IS("kept") ? malloc(96) : NULL;

	if (MODE_IS("queued"))
		queue_messages();
	else if (kept || MODE_IS("stack"))
		for (int i = 0; i < MESSAGES; i++)
			format_in(kept);
	else
		for (int i = 0; i < MESSAGES; i++)
			format_message(MODE_IS("large") ? 10000 : 96);
	free(kept);
	return 0;
}

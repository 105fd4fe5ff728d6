// SPDX-License-Identifier: MIT
/*
 * scratch_blocks [queued]: a scratch block for each message, freed at once. When "queued", as many
 * blocks each outlive the next few.
 */
#include <stdlib.h>

#include "keep.h"
#include "mode.h"

#define MESSAGES 300000
#define QUEUE_LENGTH 8

KEEP_FUNCTION static void format_message(void)
{
	char *scratch = malloc(96); /* @scratch */

	KEEP(scratch);
	free(scratch);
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
	if (MODE_IS("queued"))
		queue_messages();
	else
		for (int i = 0; i < MESSAGES; i++)
			format_message();
	return 0;
}

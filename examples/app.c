/* SPDX-License-Identifier: MIT */
/* A program that knows nothing of memcaller: it packs orders into messages, and keeps a journal. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct order {
	long id;
	char customer[56];
};

static char *journal;
static size_t journal_size;

/* The compiler expands this copy, so only the headers can show it. */
static char *pack(const struct order *order)
{
	void *message = malloc(sizeof(*order));

	return message ? memcpy(message, order, sizeof(*order)) : NULL;
}

/* Copies the whole journal to add one message. */
static int keep(const char *message, size_t size)
{
	char *longer = malloc(journal_size + size);

	if (!longer)
		return -1;
	if (journal)
		memcpy(longer, journal, journal_size);
	memcpy(longer + journal_size, message, size);
	free(journal);
	journal = longer;
	journal_size += size;
	return 0;
}

int main(void)
{
	struct order order = { .customer = "A. Customer" };

	for (order.id = 1; order.id <= 5000; order.id++) {
		char *message = pack(&order);
		int failed = !message || keep(message, sizeof(order));

		free(message);
		if (failed)
			return 1;
	}
	printf("%zu bytes in the journal\n", journal_size);
	free(journal);
	return 0;
}

// SPDX-License-Identifier: MIT
// mail_room [PARCELS]: one helper copies for three callers, and one of them runs in its own thread.
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <vector>

#include "keep.h"

static char from[1 << 20], to[1 << 20];

KEEP_FUNCTION static void wrap(size_t size)
{
	KEEP(memcpy(to, from, size)); // @wrap
}

KEEP_FUNCTION static void send_parcels(int count)
{
	for (int i = 0; i < count; i++)
		wrap(1 << 20); // @parcels
	KEEP(to);
}

KEEP_FUNCTION static void *send_letters(void *unused)
{
	pthread_setname_np(pthread_self(), "letters");
	for (int i = 0; i < 2000; i++)
		wrap(4096);
	return unused;
}

KEEP_FUNCTION static void send_cards()
{
	for (int i = 0; i < 30000; i++)
		wrap(64);
	KEEP(to);
}

template <typename Item> struct Shelf {
	KEEP_FUNCTION static void stock(int count)
	{
		std::vector<std::vector<Item>> boxes;

		for (int i = 0; i < count; i++)
			boxes.emplace_back(100); // @stock
		KEEP(boxes.data());
	}
};

KEEP_FUNCTION static void walk_floors(int floors)
{
	if (floors)
		walk_floors(floors - 1);
	else
		send_cards();
	KEEP(to);
}

int main(int argc, char **argv)
{
	pthread_t clerk;

	send_parcels(argc > 1 ? atoi(argv[1]) : 100); // @main
#ifndef NO_CARDS
	walk_floors(3);
#endif
	Shelf<long>::stock(2000);
	pthread_create(&clerk, NULL, send_letters, NULL);
	return pthread_join(clerk, NULL);
}

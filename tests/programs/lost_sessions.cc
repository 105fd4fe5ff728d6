// SPDX-License-Identifier: MIT
// lost_sessions [tidy]: sessions that are never freed. A "tidy" run leaves only a table made once
// and the runtimes' own blocks.
#include <clocale>
#include <cstdio>
#include <cstdlib>

#include "keep.h"
#include "mode.h"

KEEP_FUNCTION static void *open_session()
{
	void *session = malloc(4000); // @session

	KEEP(session);
	return session;
}

KEEP_FUNCTION static void serve_clients(bool tidy)
{
	for (int i = 0; i < 500; i++) {
		void *session = open_session();

		if (tidy)
			free(session);
	}
	KEEP(0);
}

KEEP_FUNCTION static void fill_environment()
{
	static char value[2000];

	memset(value, 'x', sizeof(value) - 1);
	for (int i = 0; i < 1000; i++) {
		value[i] = 'y';
		setenv("GREETING", value, 1); // glibc keeps every value.
	}
}

int main(int argc, char **argv)
{
	static void *table;

	table = malloc(4 << 20);
	KEEP(table);
	setlocale(LC_ALL, "C.UTF-8");
	fill_environment();
	serve_clients(MODE_IS("tidy"));
	return puts("served") < 0;
}

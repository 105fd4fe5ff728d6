// SPDX-License-Identifier: MIT
/*
 * small_writes [buffered|pages]: a log written a line to a system call. With "buffered" the lines
 * go through stdio; with "pages" there are as many calls, but large ones.
 */
#include <stdio.h>
#include <unistd.h>

#include "keep.h"
#include "mode.h"

#define LINES 30000

static char text[16384];

KEEP_FUNCTION static void log_lines(FILE *log, size_t size)
{
	for (int i = 0; i < LINES; i++)
		KEEP(write(fileno(log), text, size)); /* @write */
}

KEEP_FUNCTION static void log_buffered(FILE *log, size_t size)
{
	for (int i = 0; i < LINES; i++)
		KEEP(fwrite(text, size, 1, log));
}

int main(int argc, char **argv)
{
	FILE *log = fopen("/dev/null", "w");

	if (MODE_IS("buffered"))
		log_buffered(log, 24);
	else
		log_lines(log, MODE_IS("pages") ? sizeof(text) : 24);
	return fclose(log);
}

// SPDX-License-Identifier: MIT
/* disk_benchmark FILE: writes a file, rewrites it and reads it back, as a disk benchmark does. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "keep.h"

#define BLOCKS 512
#define PASSES 12

static char block[1 << 17];

KEEP_FUNCTION static void write_pass(int file)
{
	for (off_t i = 0; i < BLOCKS; i++)
		if (pwrite(file, block, sizeof(block), i * sizeof(block)) < 0) /* @write */
			exit(1);
}

KEEP_FUNCTION static void read_pass(int file)
{
	for (off_t i = 0; i < BLOCKS; i++)
		if (pread(file, block, sizeof(block), i * sizeof(block)) < 0) /* @read */
			exit(1);
}

int main(int argc, char **argv)
{
	int file = argc == 2 ? open(argv[1], O_RDWR | O_CREAT | O_EXCL, 0600) : -1;

	if (file < 0 || unlink(argv[1]) != 0)
		return 2;
	for (int i = 0; i < PASSES; i++)
		write_pass(file);
	for (int i = 0; i < PASSES / 3; i++)
		read_pass(file);
	return 0;
}

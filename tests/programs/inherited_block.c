// SPDX-License-Identifier: MIT
/* A child touches 40 pages that its parent mapped, and then 20 of its own at the same address. */
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAP(address, flags) \
	mmap(address, 40 * getpagesize(), PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (flags), -1, 0)

static char *volatile pages;

__attribute__((noipa)) static void before_fork(void)
{
	pages = MAP(NULL, 0);
}

__attribute__((noipa)) static void after_fork(void)
{
	pages = MAP(pages, MAP_FIXED);
}

__attribute__((noipa)) static void update(char *start, long page, int count)
{
	for (int i = 0; i < count; i++)
		start[i * page] = 1;
}

int main(void)
{
	before_fork();
	if (fork())
		return wait(NULL) < 0;
	update(pages, getpagesize(), 40);
	after_fork();
	update(pages, getpagesize(), 20);
	return 0;
}

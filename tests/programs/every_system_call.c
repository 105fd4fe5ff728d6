/* SPDX-License-Identifier: MIT */
/* Makes each wrapped system call from a function with_NAME, directly or through libc. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "keep.h"

#define SIZE 65536

static char buffer[100], *pages;
static struct iovec halves[] = { { buffer, 10 }, { buffer + 10, 20 } };
static struct mmsghdr messages[] = { { .msg_hdr = { .msg_iov = halves, .msg_iovlen = 2 } },
				     { .msg_hdr = { .msg_iov = halves, .msg_iovlen = 1 } } };
static int file, pair[2];
static volatile size_t room = sizeof(buffer);

/* clang-format off */
#define CALLS(F) \
	F(mmap, (pages = mmap(NULL, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) != MAP_FAILED) \
	F(mprotect, !mprotect(pages, SIZE, PROT_READ)) \
	F(madvise, !madvise(pages, SIZE, MADV_DONTNEED)) \
	F(mremap, (pages = mremap(pages, SIZE, 2 * SIZE, MREMAP_MAYMOVE)) != MAP_FAILED) \
	F(munmap, !munmap(pages, 2 * SIZE)) \
	F(brk, !brk((char *)sbrk(0) + SIZE)) \
	F(write, write(file, buffer, 30) == 30) \
	F(writev, writev(file, halves, 2) == 30) \
	F(pwrite, pwrite(file, buffer, 30, 60) == 30) \
	F(pwritev, pwritev(file, halves, 2, 90) == 30) \
	F(readv, readv(file, halves, 2) == 30) \
	F(read, read(file, buffer, room) == 30) \
	F(pread, pread(file, buffer, room, 90) == 30) \
	F(preadv, preadv(file, halves, 2, 0) == 30) \
	F(send, send(pair[0], buffer, 30, 0) == 30) \
	F(recv, recv(pair[1], buffer, room, 0) == 30) \
	F(sendto, sendto(pair[0], buffer, 50, 0, NULL, 0) == 50) \
	F(recvfrom, recvfrom(pair[1], buffer, 30, MSG_TRUNC, NULL, NULL) == 50) \
	F(sendmsg, sendmsg(pair[0], &messages->msg_hdr, 0) == 30) \
	F(recvmsg, recvmsg(pair[1], &messages->msg_hdr, 0) == 30) \
	F(sendmmsg, sendmmsg(pair[0], messages, 2, 0) == 2) \
	F(recvmmsg, recvmmsg(pair[1], messages, 2, 0, NULL) == 2) \
	F(bad_descriptor, read(-1, buffer, 10) == -1 && errno == EBADF) \
	F(bad_vector, readv(file, (void *)room, 1) == -1 && errno == EFAULT) \
	F(stdio, through_stdio()) \
	F(large_block, through_malloc())
/* clang-format on */

static int through_stdio(void)
{
	FILE *stream = fdopen(dup(file), "w");

	return fputs("buffered", stream) >= 0 && !fclose(stream);
}

static int through_malloc(void)
{
	void *block = malloc(1 << 20);

	KEEP(block);
	free(block);
	KEEP(0);
	return 1;
}

#define WITH(name, holds)                           \
	KEEP_FUNCTION static void with_##name(void) \
	{                                           \
		assert(holds);                      \
	}
CALLS(WITH) /* NOLINT(bugprone-assert-side-effect) */

#define RUN(name, holds) with_##name();

int main(void)
{
	static void *volatile first_block __attribute__((unused));

	file = open("scratch", O_RDWR | O_CREAT | O_TRUNC, 0600);
	if (file < 0 || socketpair(AF_UNIX, SOCK_DGRAM, 0, pair))
		return 1;
	first_block = malloc(1); /* so that the break is known */
	CALLS(RUN)
	return unlink("scratch");
}

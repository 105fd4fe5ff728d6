// SPDX-License-Identifier: MIT
/* small_pieces read|write|datagrams BATCH: moves 12,000 small pieces, BATCH to a system call. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "keep.h"
#include "mode.h"

#define PIECES 12000
#define PIECE_SIZE 24
#define LARGEST_BATCH 8

int main(int argc, char **argv)
{
	static char text[LARGEST_BATCH][PIECE_SIZE];
	int batch = atoi(argv[2]), device = open("/dev/zero", O_RDWR), pair[2];
	struct mmsghdr messages[LARGEST_BATCH];
	struct iovec pieces[LARGEST_BATCH];

	socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
	for (int i = 0; i < LARGEST_BATCH; i++) {
		pieces[i] = (struct iovec){ text[i], PIECE_SIZE };
		messages[i] = (struct mmsghdr){ { .msg_iov = &pieces[i], .msg_iovlen = 1 } };
	}
	for (int i = 0; i < PIECES; i += batch) {
		if (MODE_IS("read")) {
			KEEP(read(device, text, batch * sizeof(*text)));
		} else if (MODE_IS("write")) {
			KEEP(batch > 1 ? writev(device, pieces, batch)
				       : write(device, text, PIECE_SIZE));
		} else if (batch > 1) {
			KEEP(sendmmsg(pair[0], messages, batch, 0));
			KEEP(recvmmsg(pair[1], messages, batch, 0, NULL));
		} else {
			KEEP(send(pair[0], text, PIECE_SIZE, 0));
			KEEP(recv(pair[1], text, PIECE_SIZE, 0));
		}
	}
	return 0;
}

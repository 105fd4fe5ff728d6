/* SPDX-License-Identifier: MIT */
#include "runtime/maps.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/seccomp.h"

#define FIELDS_BEFORE_PATH 5

static bool test_line(char *text, mc_mapping_test *test, void *data)
{
	struct mc_mapping_line line = { .start = strtoul(text, &text, 16) };

	if (*text != '-')
		return false;
	line.end = strtoul(text + 1, &text, 16);
	line.accessible = strncmp(text, " ---", strlen(" ---")) != 0;
	for (int field = 0; field < FIELDS_BEFORE_PATH; field++) {
		text += strcspn(text, " ");
		text += strspn(text, " ");
	}
	line.path = text;
	return test(&line, data);
}

bool mc_search_maps(char *buffer, size_t size, mc_mapping_test *test, void *data)
{
	long maps = -1, got;
	size_t length = 0;
	bool found = false;
	char chunk[256];

	if (mc_may_call(SYS_close))
		maps = mc_syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
	if (maps < 0)
		return false;
	while (!found && (got = mc_syscall(SYS_read, maps, chunk, sizeof(chunk))) > 0) {
		for (long i = 0; i < got && !found; i++) {
			if (chunk[i] == '\n') {
				buffer[length] = '\0';
				found = test_line(buffer, test, data);
				length = 0;
			} else if (length < size - 1) {
				buffer[length++] = chunk[i];
			}
		}
	}
	mc_syscall(SYS_close, maps);
	return found;
}

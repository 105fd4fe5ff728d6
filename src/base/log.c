/* SPDX-License-Identifier: MIT */
/* glibc's vsnprintf() takes no lock, and allocates only for wide text or a width of thousands. */
#include "base/log.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/file.h"

bool mc_log_is_off;

/* Threads that race here store the same bytes. */
const char *mc_log_path(void)
{
	static char path[PATH_MAX];
	static bool known;
	const char *name;
	MC_KEEP_ERRNO();

	/* Before libc's own constructor, there is no environment. */
	if (mc_load_acquire(&known) || !environ)
		return known ? path : NULL;
	name = secure_getenv(MC_LOG_VARIABLE);
	if (!name || !*name || !mc_absolute_path(path, name, sizeof(path))) {
		mc_store(&mc_log_is_off, true);
		return NULL;
	}
	mc_store_release(&known, true);
	return path;
}

/* One write, so that the lines of several processes don't mix. */
static void append(const char *line, size_t size)
{
	int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
	uint64_t limit[2] = { UINT64_MAX };
	long fd = -1;

	if (mc_may_call(SYS_close, STDERR_FILENO + 1))
		fd = mc_syscall(SYS_openat, AT_FDCWD, mc_log_path(), flags, 0600);
	if (fd < 0)
		return;
	/* A write past "ulimit -f" would kill the program. */
	mc_syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, limit);
	if (mc_syscall(SYS_lseek, fd, 0, SEEK_END) + size <= limit[0])
		mc_syscall(SYS_write, fd, line, size);
	mc_syscall(SYS_close, fd);
}

void mc_log_line(const char *source, const char *format, ...)
{
	const char *folder = source, *file = source;
	int saved_errno = errno, size;
	char line[1024];
	va_list arguments;

	/* "../src/runtime/image.c" gives "runtime/image". */
	for (; *source; source++) {
		if (*source == '/') {
			folder = file;
			file = source + 1;
		}
	}
	size = snprintf(line, sizeof(line), "%ld %.*s: ", mc_syscall(SYS_getpid),
			(int)(source - folder - 2), folder);
	errno = saved_errno;
	va_start(arguments, format);
	vsnprintf(line + size, sizeof(line) - size, format, arguments);
	va_end(arguments);
	/* A name from a trace or a program can't start a line of its own, or steer a terminal. */
	for (; line[size]; size++) {
		if ((unsigned char)line[size] < ' ')
			line[size] = '?';
	}
	line[size] = '\n';
	append(line, size + 1);
	errno = saved_errno;
}

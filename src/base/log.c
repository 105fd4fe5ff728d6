/* SPDX-License-Identifier: MIT */
/* Formats its own text: a sanitizer replaces vsnprintf(), which may also call malloc. */
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/compiler.h"
#include "base/seccomp.h"

struct log_line {
	size_t size;
	char text[1024];
};

bool mc_log_is_off;

/* Threads that race here store the same bytes. */
const char *mc_log_path(void)
{
	static char path[PATH_MAX];
	static bool known;
	int saved_errno = errno;
	const char *name;
	long start = 0;

	/* Before libc's own constructor, there is no environment. */
	if (mc_load_acquire(&known) || !environ)
		return known ? path : NULL;
	name = secure_getenv(MC_LOG_VARIABLE);
	if (name && *name != '/' && (start = mc_syscall(SYS_getcwd, path, sizeof(path) - 1)) > 0)
		path[start - 1] = '/';
	errno = saved_errno;
	if (!name || !*name || start < 0 ||
	    name[mc_copy_text(path + start, name, sizeof(path) - start)]) {
		mc_store(&mc_log_is_off, true);
		return NULL;
	}
	mc_store_release(&known, true);
	return path;
}

/* A name from a trace or a program can't start a line of its own, or steer a terminal. */
static void put_text(struct log_line *line, const char *text, size_t most)
{
	for (; most && *text && line->size + 1 < sizeof(line->text); most--, text++)
		line->text[line->size++] = (unsigned char)*text < ' ' ? '?' : *text;
}

static void put_number(struct log_line *line, const char *prefix, uint64_t value, unsigned int base)
{
	char digits[20], *end = digits + sizeof(digits), *first = end;

	do
		*--first = "0123456789abcdef"[value % base];
	while (value /= base);
	put_text(line, prefix, SIZE_MAX);
	put_text(line, first, end - first);
}

/* Writes the conversion that follows a '%', and returns its last letter; NULL if it is unknown. */
static const char *convert(struct log_line *line, const char *at, va_list *arguments)
{
	const char *prefix = *at == '#' || *at == 'p' ? "0x" : "";
	size_t most = SIZE_MAX;
	int longs = 0;
	int64_t value;

	for (; *at == '#' || *at == '.' || *at == '*' || *at == 'l' || *at == 'z'; at++) {
		longs += *at == 'l' || *at == 'z';
		if (*at == '*')
			most = va_arg(*arguments, int);
	}
	switch (*at) {
	case 'd':
		value = longs > 1 ? va_arg(*arguments, long long)
				  : (longs ? va_arg(*arguments, long) : va_arg(*arguments, int));
		put_number(line, value < 0 ? "-" : "",
			   value < 0 ? -(uint64_t)value : (uint64_t)value, 10);
		return at;
	case 'u':
	case 'x':
		value = longs > 1 ? va_arg(*arguments, unsigned long long)
				  : (longs ? va_arg(*arguments, unsigned long)
					   : va_arg(*arguments, unsigned int));
		put_number(line, prefix, value, *at == 'u' ? 10 : 16);
		return at;
	case 'p':
		put_number(line, prefix, (uintptr_t)va_arg(*arguments, void *), 16);
		return at;
	case 's':
		put_text(line, va_arg(*arguments, const char *) ?: "(null)", most);
		return at;
	case 'c':
	case '%':
		put_text(line, &(char){ *at == '%' ? '%' : va_arg(*arguments, int) }, 1);
		return at;
	default:
		return NULL;
	}
}

/* "../src/runtime/image.c" gives "runtime/image". */
static void put_module(struct log_line *line, const char *source)
{
	const char *folder = source, *file = source;

	for (; *source; source++) {
		if (*source == '/') {
			folder = file;
			file = source + 1;
		}
	}
	put_text(line, folder, source - folder - 2);
}

/* One write, so that the lines of several processes don't mix. */
static void append(const struct log_line *line)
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
	if (mc_syscall(SYS_lseek, fd, 0, SEEK_END) + line->size <= limit[0])
		mc_syscall(SYS_write, fd, line->text, line->size);
	mc_syscall(SYS_close, fd);
}

void mc_log_line(const char *source, const char *format, ...)
{
	int saved_errno = errno;
	struct log_line line;
	va_list arguments;

	line.size = 0;
	put_number(&line, "", (uint32_t)mc_syscall(SYS_getpid), 10);
	put_text(&line, " ", 1);
	put_module(&line, source);
	put_text(&line, ": ", 2);
	va_start(arguments, format);
	for (const char *at = format; at && *at; at = at ? at + 1 : NULL) {
		if (*at == '%')
			at = convert(&line, at + 1, &arguments);
		else
			put_text(&line, at, 1);
	}
	va_end(arguments);
	line.text[line.size++] = '\n';
	append(&line);
	errno = saved_errno;
}

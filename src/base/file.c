/* SPDX-License-Identifier: MIT */
#include "base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"

int mc_open_to_read(const char *path)
{
	int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;

	return mc_may_call(SYS_close) ? mc_syscall(SYS_openat, AT_FDCWD, path, flags) : -1;
}

bool mc_stat(const char *path, struct statx *status)
{
	return !mc_syscall(SYS_statx, AT_FDCWD, path, 0, STATX_BASIC_STATS, status);
}

bool mc_absolute_path(char *to, const char *path, size_t room)
{
	long start = *path == '/' ? 0 : mc_syscall(SYS_getcwd, to, room - 1);

	if (start > 0)
		to[start - 1] = '/';
	return start >= 0 && !path[mc_copy_text(to + start, path, room - start)];
}

/* The file starts "monotonic SECONDS NANOSECONDS". */
int64_t mc_time_offset_ns(int64_t fallback)
{
	int fd = mc_open_to_read("/proc/self/timens_offsets");
	char text[48] = "", *next = text + sizeof("monotonic");
	int64_t seconds;

	if (fd < 0)
		return fallback;
	mc_syscall(SYS_read, fd, text, sizeof(text) - 1);
	mc_syscall(SYS_close, fd);
	seconds = strtoll(next, &next, 10);
	return seconds * 1000000000 + strtol(next, NULL, 10);
}

static bool read_at(int fd, void *to, size_t size, uintptr_t offset)
{
	return mc_syscall(SYS_lseek, fd, offset, SEEK_SET) >= 0 &&
	       mc_syscall(SYS_read, fd, to, size) > 0;
}

void mc_program_file_read(struct mc_program_file *file, const char *path)
{
	int fd = mc_open_to_read(path);
	ElfW(Phdr) segment = { 0 };

	*file = (struct mc_program_file){ .text = "" };
	if (fd < 0)
		return;
	read_at(fd, file->text, sizeof(file->text) - 1, 0);
	file->is_elf = !memcmp(file->text, ELFMAG, SELFMAG);
	for (size_t i = 0; file->is_elf && i < file->elf.e_phnum && !*file->loader; i++)
		if (read_at(fd, &segment, sizeof(segment),
			    file->elf.e_phoff + i * sizeof(segment)) &&
		    segment.p_type == PT_INTERP)
			read_at(fd, file->loader, sizeof(file->loader) - 1, segment.p_offset);
	mc_syscall(SYS_close, fd);
	if (!memcmp(file->text, "#!", 2)) {
		file->interpreter = file->text + 2 + strspn(file->text + 2, " \t");
		file->interpreter[strcspn(file->interpreter, " \t\n")] = '\0';
	}
}

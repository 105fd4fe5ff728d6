// SPDX-License-Identifier: MIT
#include "read/traces/notices.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static bool is_locked(const char *path)
{
	struct flock lock = { .l_type = F_RDLCK };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool locked = fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;

	if (fd >= 0)
		close(fd);
	return locked;
}

/* One to a line. The file may be padded with NULs, to keep room on a disk that fills up. */
static char **read_notices(const char *folder)
{
	g_autofree char *path = g_build_filename(folder, MC_NOTICES_FILE, NULL);
	g_autoptr(GPtrArray) notices = g_ptr_array_new();
	g_autofree char *text = NULL;
	size_t size;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
	    !g_file_get_contents(path, &text, &size, NULL))
		return NULL;
	if (is_locked(path))
		return g_strdupv((char *[]){ MC_IN_PROGRESS, NULL });
	for (char *line = text, *end; line < text + size; line = end + 1) {
		end = line + strcspn(line, "\n");
		*end = '\0';
		if (*g_strstrip(line))
			g_ptr_array_add(notices, g_strdup(line));
	}
	if (!notices->len)
		return NULL;
	g_ptr_array_add(notices, NULL);
	return (char **)g_ptr_array_free(g_steal_pointer(&notices), false);
}

char **mc_notices_for(const char *folder)
{
	g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
	g_autofree char *path = g_strconcat(absolute, "/", NULL);
	char **notices = read_notices(path), *domain = g_strrstr(path, "/ust/");

	if (notices || !domain)
		return notices;
	domain[1] = '\0';
	return read_notices(path);
}

// SPDX-License-Identifier: MIT
#include "common/warnings.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool mc_notices_write(int fd, const struct mc_warnings *warnings)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned int i = 0; i < warnings->count; i++)
		g_string_append_printf(text, "[%s] %s\n", warnings->items[i].id,
				       warnings->items[i].text);
	while (text->len < MC_NOTICES_SIZE)
		g_string_append_c(text, '\n');
	/* Only the write after a short one tells why. */
	for (ssize_t done = 0, more; done < MC_NOTICES_SIZE; done += more) {
		more = pwrite(fd, text->str + done, MC_NOTICES_SIZE - done, done);
		if (more <= 0)
			return false;
	}
	return true;
}

static bool is_locked(const char *path)
{
	struct flock lock = { .l_type = F_RDLCK };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool locked = fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;

	if (fd >= 0)
		close(fd);
	return locked;
}

/* Release 0.1 wrote no ids. */
static void read_line(struct mc_warnings *warnings, char *line)
{
	char *id_end = *line == '[' ? line + 1 + strspn(line + 1, G_CSET_a_2_z "-") : line;

	if (id_end > line + 1 && g_str_has_prefix(id_end, "] ")) {
		*id_end = '\0';
		mc_warn(warnings, line + 1, true, "%s", id_end + 2);
	} else if (*line) {
		mc_warn(warnings, "ended-early", true, "%s", line);
	}
}

static void read_file(struct mc_warnings *warnings, const char *folder)
{
	g_autofree char *path = g_build_filename(folder, MC_NOTICES_FILE, NULL);
	g_autofree char *text = NULL;
	size_t size;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
	    !g_file_get_contents(path, &text, &size, NULL))
		return;
	if (is_locked(path)) {
		mc_warn(warnings, MC_IN_PROGRESS, true,
			"The recording is still in progress, so its latest calls aren't here yet.");
		return;
	}
	for (char *line = text, *end; line < text + size; line = end + 1) {
		end = line + strcspn(line, "\n");
		*end = '\0';
		read_line(warnings, g_strstrip(line));
	}
}

struct mc_warnings mc_notices_for(const char *folder)
{
	g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
	g_autofree char *path = g_strconcat(absolute, "/", NULL);
	char *domain = g_strrstr(path, "/ust/");
	struct mc_warnings warnings = { 0 };

	read_file(&warnings, path);
	if (!warnings.count && domain) {
		domain[1] = '\0';
		read_file(&warnings, path);
	}
	return warnings;
}

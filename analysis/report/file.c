// SPDX-License-Identifier: MIT
#include "report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 40
#define DESCRIPTORS "/proc/self/fd"

static bool is_stream(const char *path)
{
	return !path || !strcmp(path, "-");
}

static bool cannot_write(const char *path, int cause, GError **error)
{
	return mc_fail(error, "cannot write %s: %s", path ?: "the report",
		       g_strerror(cause ?: EIO));
}

/* Unlike realpath(), this follows a link to a file that is yet to be made. */
static char *follow_links(const char *path)
{
	char *target = g_strdup(path);

	for (int i = 0; i < MAX_LINKS; i++) {
		g_autofree char *link = g_file_read_link(target, NULL);
		g_autofree char *folder = g_path_get_dirname(target);

		if (!link)
			break;
		g_free(target);
		target = *link == '/' ? g_strdup(link) : g_build_filename(folder, link, NULL);
	}
	return target;
}

/* /dev/stdout may lead to a regular file, but one that its opener is still writing to. */
static bool is_written_in_place(const char *path)
{
	struct stat status;

	return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
	       (!stat(path, &status) && !S_ISREG(status.st_mode));
}

bool mc_output_check(const char *path, GError **error)
{
	g_autofree char *target = NULL, *folder = NULL;

	if (is_stream(path))
		return true;
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return cannot_write(path, EISDIR, error);
	if (access(path, W_OK) && errno != ENOENT)
		return cannot_write(path, errno, error);
	if (is_written_in_place(path))
		return true;
	target = follow_links(path);
	folder = g_path_get_dirname(target);
	return !access(folder, W_OK | X_OK) || cannot_write(path, errno, error);
}

static FILE *open_temporary(struct mc_output *output)
{
	g_autofree char *folder = NULL, *unique = g_uuid_string_random();
	struct stat old;
	int fd;

	output->target = follow_links(output->path);
	folder = g_path_get_dirname(output->target);
	output->temporary = g_strconcat(folder, "/.memcaller-", unique, NULL);
	/* A file with no name can't be left behind if we are killed. Some filesystems lack them. */
	fd = access(DESCRIPTORS, X_OK) ? -1 : open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
	output->unnamed = fd >= 0;
	if (fd < 0)
		fd = open(output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
	if (fd < 0)
		return NULL;
	if (!stat(output->target, &old))
		fchmod(fd, old.st_mode & 0777);
	return fdopen(fd, "w");
}

bool mc_output_open(struct mc_output *output, const char *path, FILE *fallback, GError **error)
{
	*output = (struct mc_output){ .stream = fallback };
	if (is_stream(path))
		return true;
	if (!mc_output_check(path, error))
		return false;
	output->path = path;
	output->stream = is_written_in_place(path) ? fopen(path, "ae") : open_temporary(output);
	if (output->stream)
		return true;
	cannot_write(path, errno, error);
	g_free(output->target);
	g_free(output->temporary);
	return false;
}

bool mc_output_close(struct mc_output *output, GError **error)
{
	g_autofree char *target = output->target, *temporary = output->temporary;
	g_autofree char *self = g_strdup_printf(DESCRIPTORS "/%d", fileno(output->stream));
	bool written = true;

	if (fflush(output->stream) || ferror(output->stream) ||
	    (output->unnamed && linkat(AT_FDCWD, self, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW)))
		written = cannot_write(output->path, errno, error);
	if (output->path && fclose(output->stream) && written)
		written = cannot_write(output->path, errno, error);
	if (temporary && written && rename(temporary, target))
		written = cannot_write(output->path, errno, error);
	if (temporary && !written)
		unlink(temporary);
	return written;
}

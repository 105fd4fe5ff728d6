/* SPDX-License-Identifier: MIT */
#include "cli/launch/trace_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/system.h"

#define NOTICES_SIZE 4096
#define UNFINISHED "The recording didn't finish: memcaller was killed, or is still running.\n"

/* Always the same size, so that the file can be rewritten on a full disk. */
static bool write_notices(int fd, const char *text)
{
	char block[NOTICES_SIZE];
	size_t size = MIN(strlen(text), sizeof(block) - 1);

	memset(block, '\n', sizeof(block));
	memcpy(block, text, size); /* NOLINT(bugprone-not-null-terminated-result) */
	errno = ENOSPC;
	return pwrite(fd, block, sizeof(block), 0) == sizeof(block);
}

static bool is_empty_folder(const char *path)
{
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	return folder && !g_dir_read_name(folder);
}

static bool make_default(struct mc_trace_folder *folder, const char *program, GError **error)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
	g_autofree char *name = g_path_get_basename(program);

	g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_');
	for (int copy = 1; !folder->created; copy++) {
		g_autofree char *suffix = copy > 1 ? g_strdup_printf("-%d", copy) : g_strdup("");

		g_free(folder->path);
		folder->path = g_strdup_printf("memcaller-%.64s-%s%s", name, time, suffix);
		folder->created = mkdir(folder->path, 0700) == 0;
		if (!folder->created && errno != EEXIST)
			return mc_launch_fail(error, errno,
					      "can't make a trace folder here (name one with -o)");
	}
	return true;
}

static bool make_named(struct mc_trace_folder *folder, const char *path, GError **error)
{
	g_autofree char *trimmed = g_strdup(path);
	g_autofree char *parent = NULL;

	for (size_t size = strlen(trimmed); size > 1 && trimmed[size - 1] == '/'; size--)
		trimmed[size - 1] = '\0';
	parent = g_path_get_dirname(trimmed);
	folder->path = g_strdup(path);
	folder->created = g_mkdir_with_parents(parent, 0777) == 0 && mkdir(path, 0700) == 0;
	if (folder->created)
		return true;
	if (errno != EEXIST)
		return mc_launch_fail(error, errno, "can't make the trace folder '%s'", path);
	if (!is_empty_folder(path))
		return mc_launch_fail(
			error, 0, "'%s' already exists. Remove it, or name another with -o.", path);
	/* LTTng opens its files to the group, whatever the umask. */
	return chmod(path, 0700) == 0 ||
	       mc_launch_fail(error, errno, "can't make the trace folder '%s' private", path);
}

bool mc_trace_folder_claim(struct mc_trace_folder *folder, const char *path, const char *program,
			   GError **error)
{
	if (!(path ? make_named(folder, path, error) : make_default(folder, program, error)))
		return false;
	/* Of two recorders that found the folder empty, only one creates the file. */
	folder->notices_path = g_build_filename(folder->path, MC_NOTICES_FILE, NULL);
	folder->notices_fd =
		open(folder->notices_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (folder->notices_fd < 0)
		g_clear_pointer(&folder->notices_path, g_free);
	else if (write_notices(folder->notices_fd, UNFINISHED))
		return true;
	return mc_launch_fail(error, errno, "can't write in the trace folder '%s'", folder->path);
}

void mc_trace_folder_finish(struct mc_trace_folder *folder, const GString *faults)
{
	if (!folder->notices_path)
		return;
	if (faults->len)
		write_notices(folder->notices_fd, faults->str);
	else
		unlink(folder->notices_path);
}

void mc_trace_folder_discard(struct mc_trace_folder *folder)
{
	if (folder->notices_path) {
		g_autofree char *streams = g_build_filename(folder->path, "ust", NULL);

		mc_remove_tree(streams);
		unlink(folder->notices_path);
	}
	if (folder->created)
		rmdir(folder->path);
}

void mc_trace_folder_clear(struct mc_trace_folder *folder)
{
	if (folder->notices_path)
		close(folder->notices_fd);
	g_clear_pointer(&folder->notices_path, g_free);
	g_clear_pointer(&folder->path, g_free);
}

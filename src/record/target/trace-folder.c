/* SPDX-License-Identifier: MIT */
#include "record/target/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/system.h"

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
			return mc_fail(error,
				       "can't make a trace folder here (name one with -o): %m");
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
		return mc_fail(error, "can't make the trace folder '%s': %m", path);
	if (!is_empty_folder(path))
		return mc_fail(error, "'%s' already exists. Remove it, or name another with -o.",
			       path);
	/* LTTng opens its files to the group, whatever the umask. */
	return chmod(path, 0700) == 0 ||
	       mc_fail(error, "can't make the trace folder '%s' private: %m", path);
}

static bool begin_notices(struct mc_trace_folder *folder, GError **error)
{
	const struct flock in_progress = { .l_type = F_WRLCK };
	g_auto(mc_warnings_t) unfinished = { 0 };

	mc_warn(&unfinished, "unfinished", true,
		"The recording didn't finish: memcaller was killed, or this is a copy made while it ran.");
	if (mc_limit(RLIMIT_FSIZE) < MC_NOTICES_SIZE)
		return mc_fail(error,
			       "a trace's files are larger than a file may be. Raise 'ulimit -f'.");
	folder->fd = open(folder->path, O_PATH | O_CLOEXEC);
	if (folder->fd < 0)
		return mc_fail(error, "can't open the trace folder '%s': %m", folder->path);
	/* Of two recorders that found the folder empty, only one creates the file. */
	folder->notices_fd =
		openat(folder->fd, MC_NOTICES_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	folder->claimed = folder->notices_fd >= 0;
	if (folder->claimed && mc_notices_write(folder->notices_fd, &unfinished)) {
		fcntl(folder->notices_fd, F_OFD_SETLK, &in_progress);
		return true;
	}
	mc_fail(error, "can't write in the trace folder '%s': %m", folder->path);
	if (!folder->claimed)
		close(folder->fd);
	return false;
}

bool mc_trace_folder_claim(struct mc_trace_folder *folder, const char *path, const char *program,
			   GError **error)
{
	return (path ? make_named(folder, path, error) : make_default(folder, program, error)) &&
	       begin_notices(folder, error);
}

bool mc_trace_folder_adopt(struct mc_trace_folder *folder, const char *path, GError **error)
{
	folder->path = g_strdup(path);
	return begin_notices(folder, error);
}

static void follow_move(struct mc_trace_folder *folder, const char *link)
{
	struct stat held, named;
	char *moved;

	if (fstat(folder->fd, &held) != 0 ||
	    (stat(folder->path, &named) == 0 && named.st_dev == held.st_dev &&
	     named.st_ino == held.st_ino))
		return;
	moved = g_file_read_link(link, NULL);
	if (moved) {
		g_free(folder->path);
		folder->path = moved;
	}
}

bool mc_trace_folder_finish(struct mc_trace_folder *folder, const struct mc_warnings *warnings)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", folder->fd);
	const struct flock finished = { .l_type = F_UNLCK };

	if (warnings->count)
		mc_notices_write(folder->notices_fd, warnings);
	else
		unlinkat(folder->fd, MC_NOTICES_FILE, 0);
	fcntl(folder->notices_fd, F_OFD_SETLK, &finished);
	follow_move(folder, link);
	return mc_tree_has_file(link, "metadata") && mc_tree_has_file(link, "*_[0-9]*");
}

void mc_trace_folder_discard(struct mc_trace_folder *folder)
{
	if (folder->claimed) {
		g_autofree char *streams = g_build_filename(folder->path, "ust", NULL);

		mc_remove_tree(streams);
		unlinkat(folder->fd, MC_NOTICES_FILE, 0);
	}
	if (folder->created)
		rmdir(folder->path);
}

void mc_trace_folder_clear(struct mc_trace_folder *folder)
{
	if (folder->claimed) {
		close(folder->notices_fd);
		close(folder->fd);
	}
	folder->claimed = false;
	g_clear_pointer(&folder->path, g_free);
}

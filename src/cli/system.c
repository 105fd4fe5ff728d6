/* SPDX-License-Identifier: MIT */
#include "cli/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* LTTng's sockets lie up to 45 bytes below the folder, and their paths must fit in 108. */
#define MAX_TEMPORARY_PARENT 40

bool mc_launch_fail(GError **error, int number, const char *format, ...)
{
	g_autofree char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(number), "%s%s%s", message,
		    number ? ": " : "", number ? g_strerror(number) : "");
	return false;
}

static char read_status(pid_t pid, pid_t *parent)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
	g_autofree char *text = NULL;
	const char *name_end;

	*parent = 0;
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return 'X';
	name_end = strrchr(text, ')');
	if (!name_end || strlen(name_end) < sizeof(") S 1") - 1)
		return 'X';
	*parent = (pid_t)strtol(name_end + 4, NULL, 10);
	return name_end[2];
}

char mc_process_state(pid_t pid)
{
	pid_t parent;

	return read_status(pid, &parent);
}

static GArray *list_numbers(const char *path, bool (*wanted)(int number))
{
	GArray *numbers = g_array_new(false, false, sizeof(int));
	DIR *folder = opendir(path);

	if (!folder)
		return numbers;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		int number = (int)strtol(entry->d_name, NULL, 10);

		if (g_ascii_isdigit(entry->d_name[0]))
			g_array_append_val(numbers, number);
	}
	closedir(folder);
	for (unsigned int i = numbers->len; i-- > 0;) {
		if (!wanted(g_array_index(numbers, int, i)))
			g_array_remove_index_fast(numbers, i);
	}
	return numbers;
}

static bool is_child(int pid)
{
	pid_t parent;

	read_status(pid, &parent);
	return parent == getpid();
}

static bool is_open(int fd)
{
	return fcntl(fd, F_GETFD) >= 0;
}

GArray *mc_list_children(void)
{
	return list_numbers("/proc", is_child);
}

GArray *mc_list_descriptors(void)
{
	return list_numbers("/proc/self/fd", is_open);
}

void mc_replace_with_null(int fd)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null >= 0 && null != fd) {
		dup3(null, fd, O_CLOEXEC);
		close(null);
	}
}

static void rename_process(const char *name)
{
	g_autofree char *words = NULL;
	size_t size;

	prctl(PR_SET_NAME, name);
	/* Under an emulator, or when run through ld.so, the kernel's copy isn't our argv. */
	if (g_file_get_contents("/proc/self/cmdline", &words, &size, NULL) &&
	    strcmp(words, program_invocation_name) == 0 && size > strlen(name)) {
		memset(program_invocation_name, 0, size);
		g_strlcpy(program_invocation_name, name, size);
	}
}

void mc_become_helper(const char *name, int kept_fd)
{
	g_autoptr(GArray) descriptors = mc_list_descriptors();
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	for (unsigned int i = 0; i < descriptors->len; i++) {
		int fd = g_array_index(descriptors, int, i);

		if (fd <= STDERR_FILENO)
			mc_replace_with_null(fd);
		else if (fd != kept_fd)
			close(fd);
	}
	rename_process(name);
}

/* Root's daemons run as another user, so root needs a path that anyone may follow. */
static bool daemons_can_reach(const char *path)
{
	g_autofree char *folder = realpath(path, NULL);
	struct stat status;

	while (folder && geteuid() == 0 && *folder) {
		if (stat(folder, &status) != 0 || !(status.st_mode & S_IXOTH))
			return false;
		*strrchr(folder, '/') = '\0';
	}
	return folder != NULL;
}

char *mc_make_temporary_folder(GError **error)
{
	const char *const parents[] = { g_get_tmp_dir(), "/tmp", "/var/tmp", "/dev/shm" };

	for (size_t i = 0; i < G_N_ELEMENTS(parents); i++) {
		g_autofree char *path = g_build_filename(parents[i], "memcaller.XXXXXX", NULL);

		if (g_path_is_absolute(path) && strlen(parents[i]) <= MAX_TEMPORARY_PARENT &&
		    !strpbrk(path, " :$") && daemons_can_reach(parents[i]) && mkdtemp(path))
			return g_steal_pointer(&path);
	}
	mc_launch_fail(error, 0,
		       "can't make a temporary folder. Set TMPDIR to a writable one whose path "
		       "has at most %d bytes and no space.",
		       MAX_TEMPORARY_PARENT);
	return NULL;
}

static FTS *open_tree(const char *path)
{
	char *const roots[] = { (char *)path, NULL };

	return fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
}

void mc_remove_tree(const char *path)
{
	FTS *tree = open_tree(path);

	if (!tree)
		return;
	for (const FTSENT *entry; (entry = fts_read(tree));) {
		if (entry->fts_info != FTS_D)
			(void)remove(entry->fts_path);
	}
	fts_close(tree);
}

void mc_chown_tree(const char *path, uid_t from, uid_t to)
{
	FTS *tree = open_tree(path);

	if (!tree)
		return;
	/* Folders go last, so that the new owner can't swap what we have yet to visit. */
	for (const FTSENT *entry; (entry = fts_read(tree));) {
		if (entry->fts_info != FTS_D && entry->fts_info != FTS_NS &&
		    entry->fts_statp->st_uid == from && lchown(entry->fts_path, to, (gid_t)-1) != 0)
			break;
	}
	fts_close(tree);
}

/* SPDX-License-Identifier: MIT */
#include "record/system.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* LTTng's sockets lie up to 45 bytes below the folder, and their paths must fit in 108. */
#define MAX_TEMPORARY_PARENT 40
#define TREE_FLAGS (FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV)
#define ROOMY (UINT64_C(1) << 30)

const char *mc_library_dir(void)
{
	static char *found;

	if (!found) {
		g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
		g_autofree char *folder = self ? g_path_get_dirname(self) : g_strdup(MC_BINDIR);

		found = g_canonicalize_filename(MC_BINDIR_TO_LIBDIR, folder);
	}
	return found;
}

static GArray *list_numbers(const char *path, bool (*wanted)(int number))
{
	GArray *numbers = mc_proc_list(path);

	for (unsigned int i = numbers->len; i-- > 0;) {
		if (!wanted(g_array_index(numbers, int, i)))
			g_array_remove_index_fast(numbers, i);
	}
	return numbers;
}

static bool is_child(int pid)
{
	return mc_proc_stat(pid).parent == getpid();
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

bool mc_has_removed_file(pid_t pid, const char *folder)
{
	g_autofree char *descriptors = g_strdup_printf("/proc/%d/fd", pid);
	g_autofree char *inside = g_strconcat(folder, "/", NULL);
	g_autoptr(GDir) listing = g_dir_open(descriptors, 0, NULL);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *link = g_build_filename(descriptors, name, NULL);
		g_autofree char *target = g_file_read_link(link, NULL);

		if (target && g_str_has_prefix(target, inside) &&
		    g_str_has_suffix(target, " (deleted)"))
			return true;
	}
	return false;
}

void mc_replace_with_null(int fd)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null >= 0 && null != fd) {
		dup3(null, fd, O_CLOEXEC);
		close(null);
	}
}

void mc_block_signals(bool all)
{
	sigset_t signals;

	sigfillset(&signals);
	sigprocmask(all ? SIG_BLOCK : SIG_UNBLOCK, &signals, NULL);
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

	mc_block_signals(true);
	mc_for_each_item(int, fd, descriptors) {
		if (*fd <= STDERR_FILENO)
			mc_replace_with_null(*fd);
		else if (*fd != kept_fd)
			close(*fd);
	}
	rename_process(name);
}

int mc_bind_loopback(unsigned int *port)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -1;
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) != 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }) != 0) {
		close(fd);
		return -1;
	}
	*port = ntohs(address.sin_port);
	return fd;
}

uint64_t mc_free_room(const char *path)
{
	struct statvfs system;

	if (statvfs(path, &system) != 0)
		return 0;
	/* A tmpfs with no limit has no blocks. */
	return system.f_blocks ? (uint64_t)system.f_bavail * system.f_frsize : UINT64_MAX;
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

static char *make_folder_in(const char *parent, uint64_t room)
{
	/* Hidden, from a cleaner's "rm -r *". */
	g_autofree char *path = g_build_filename(parent, ".memcaller.XXXXXX", NULL);

	if (g_path_is_absolute(path) && strlen(parent) <= MAX_TEMPORARY_PARENT &&
	    !strpbrk(path, " :$") && mc_free_room(parent) >= room && daemons_can_reach(parent) &&
	    mkdtemp(path))
		return g_steal_pointer(&path);
	return NULL;
}

/* TMPDIR is the program's too, and test suites empty it. So it serves only for want of room. */
char *mc_make_temporary_folder(GError **error)
{
	g_autofree char *programs = realpath(g_get_tmp_dir(), NULL);
	const char *const parents[] = { g_strcmp0(programs, "/var/tmp") ? "/var/tmp" : "/tmp",
					g_get_tmp_dir(), "/tmp", "/dev/shm" };
	const uint64_t rooms[] = { ROOMY, ROOMY >> 10, 0 };

	for (size_t room = 0; room < G_N_ELEMENTS(rooms); room++) {
		/* A trace in /dev/shm takes memory, and the buffers' room. */
		for (size_t i = 0; i < G_N_ELEMENTS(parents) - (room == 0); i++) {
			char *path = make_folder_in(parents[i], rooms[room]);

			if (path)
				return path;
		}
	}
	mc_fail(error,
		"can't make a temporary folder. Set TMPDIR to a writable one whose path "
		"has at most %d bytes and no space.",
		MAX_TEMPORARY_PARENT);
	return NULL;
}

/* A 32-bit fts finds nothing in a folder with 64-bit offsets, as qemu-user shows those of ext4. */
bool mc_tree_has_file(const char *path, const char *pattern)
{
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *entry = g_build_filename(path, name, NULL);
		struct stat status;

		if (lstat(entry, &status) != 0)
			continue;
		if (S_ISDIR(status.st_mode) && mc_tree_has_file(entry, pattern))
			return true;
		if (S_ISREG(status.st_mode) && status.st_size > 0 && fnmatch(pattern, name, 0) == 0)
			return true;
	}
	return false;
}

void mc_remove_tree(const char *path)
{
	FTS *tree = fts_open((char *[]){ (char *)path, NULL }, TREE_FLAGS, NULL);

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
	FTS *tree = fts_open((char *[]){ (char *)path, NULL }, TREE_FLAGS, NULL);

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

/* SPDX-License-Identifier: MIT */
/*
 * LTTng's daemons wake programs through a page in /dev/shm, one for the machine and one for each
 * user. LTTng maps it without allocating it, so on a full /dev/shm whoever touches it dies of
 * SIGBUS. We allocate the pages first.
 */
#include "record/session/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <lttng/ust-abi.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/system.h"

#define MACHINE_PAGE \
	"/dev/shm/lttng-ust-wait-" G_STRINGIFY(LTTNG_UST_ABI_MAJOR_VERSION_OLDEST_COMPATIBLE)

/* The modes are LTTng-UST's own. Returns whether room was lacking. */
static bool lacks_room(const char *path, mode_t mode)
{
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	bool created = fd >= 0;
	int failure;

	if (created)
		fchmod(fd, mode);
	else if (errno == EEXIST)
		fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOSPC || errno == EDQUOT;
	failure = fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, sysconf(_SC_PAGESIZE)) != 0 ? errno : 0;
	if (created && failure)
		unlink(path);
	close(fd);
	return failure == ENOSPC || failure == EDQUOT;
}

bool mc_wait_pages_allocate(GError **error)
{
	g_autofree char *user_page = g_strdup_printf(MACHINE_PAGE "-%u", getuid());

	if (!lacks_room(MACHINE_PAGE, 0666) && !lacks_room(user_page, 0640))
		return true;
	return mc_fail(error, "/dev/shm is full, and LTTng needs three pages of it. Make room "
			      "there, or make it larger (in Docker, with --shm-size).");
}

void mc_wait_pages_remove(uid_t user)
{
	g_autofree char *pattern = g_strdup_printf("/dev/shm/lttng-ust-wait-*-%u", user);
	glob_t found;

	if (glob(pattern, 0, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		unlink(found.gl_pathv[i]);
	globfree(&found);
}

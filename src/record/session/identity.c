/* SPDX-License-Identifier: MIT */
/*
 * LTTng goes by the uid. Root's daemon is the system's, which every program on the machine joins;
 * and any other daemon wakes all of its user's programs through a futex in /dev/shm. So ours runs
 * under an alias, a uid that no account has. In order of choice:
 *
 * 1. A user namespace, where the alias is only a name for ourselves.
 * 2. For root, a real change of uid, with the folders lent to the alias until the end.
 * 3. For anyone else, no alias: LTTNG_HOME alone keeps the daemon apart.
 */
#include "record/session/supervisor.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/system.h"

/* Neither Debian nor systemd hands these out. The second suits a container with 65,536 uids. */
#define FIRST_ALIAS 0x70000000U
#define SMALL_ALIAS 65533U

#ifdef SYS_getgroups32
#define GETGROUPS SYS_getgroups32
#else
#define GETGROUPS SYS_getgroups
#endif

static bool write_setting(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool written = fd >= 0 && write(fd, text, strlen(text)) > 0;

	if (fd >= 0)
		close(fd);
	return written;
}

static bool enter_namespace(uid_t alias)
{
	g_autofree char *users = g_strdup_printf("%u %u 1", alias, geteuid());
	g_autofree char *groups = g_strdup_printf("%u %u 1", alias, getegid());

	return unshare(CLONE_NEWUSER) == 0 && write_setting("/proc/self/setgroups", "deny") &&
	       write_setting("/proc/self/uid_map", users) &&
	       write_setting("/proc/self/gid_map", groups);
}

/* Some systems allow the namespace but not its maps, and there is no way back out of it. */
static bool namespace_works(uid_t alias)
{
	pid_t trial = fork();
	int status;

	if (trial == 0)
		_exit(!enter_namespace(alias));
	return trial > 0 && waitpid(trial, &status, 0) == trial && status == 0;
}

static void return_folders(const struct mc_identity *identity, const char *home)
{
	mc_chown_tree(home, identity->alias, 0);
	mc_chown_tree(".", identity->alias, identity->folder_owner);
}

static bool change_uid(struct mc_identity *identity, const char *home, uid_t alias)
{
	identity->alias = alias;
	if (chown(".", alias, (gid_t)-1) != 0)
		return false;
	mc_chown_tree(home, 0, alias);
	/* The daemons lose the saved uid 0 at their exec. */
	identity->borrowed_folders = setgroups(0, NULL) == 0 && setresuid(alias, alias, 0) == 0;
	if (!identity->borrowed_folders)
		return_folders(identity, home);
	return identity->borrowed_folders;
}

/*
 * A daemon whose user is in the tracing group finds the system's, and refuses to start beside it.
 * Only root can leave a group, so getgroups() is made to answer that there are none.
 */
static void hide_groups(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, GETGROUPS, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = { .len = G_N_ELEMENTS(steps), .filter = steps };

	if (getgroups(0, NULL) > 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
		prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

bool mc_identity_assume(struct mc_identity *identity, const char *home, GError **error)
{
	uid_t alias = FIRST_ALIAS + getpid();
	bool root = geteuid() == 0;
	struct stat folder;

	if (stat(".", &folder) != 0)
		return mc_fail(error, "can't read the trace folder: %m");
	*identity = (struct mc_identity){ .folder_owner = folder.st_uid };
	/* From inside a namespace, root can't write in another user's folder. */
	if ((!root || folder.st_uid == 0) && namespace_works(alias) && enter_namespace(alias)) {
		identity->alias = alias;
		return true;
	}
	if (!root)
		hide_groups();
	if (!root || change_uid(identity, home, alias) || change_uid(identity, home, SMALL_ALIAS))
		return true;
	return mc_fail(error,
		       "Root's private session daemon needs a user namespace or a change of "
		       "uid, and neither is allowed here. Run memcaller as an ordinary user.");
}

void mc_identity_leave(const struct mc_identity *identity, const char *home)
{
	if (identity->alias)
		mc_wait_pages_remove(identity->alias);
	if (identity->borrowed_folders && seteuid(0) == 0)
		return_folders(identity, home);
}

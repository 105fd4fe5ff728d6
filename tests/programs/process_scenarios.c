/* SPDX-License-Identifier: MIT */
/* Ways for a process to multiply, change and end. */
#include "scenario.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <spawn.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static char *const again[] = { "/proc/self/exe", "exits_abruptly", NULL };

static void await(pid_t child)
{
	int status = -1;

	check(child > 0 && waitpid(child, &status, 0) == child, "waitpid");
	printf("status %d\n", status);
}

static void count_in(pid_t child)
{
	if (child) {
		await(child);
		return;
	}
	count(20);
	exit(0);
}

static void is_killed(void)
{
	count(100);
	raise(SIGKILL);
}

static void crashes(void)
{
	count(100);
	KEEP(memset(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0, ten));
}

static void exits_abruptly(void)
{
	count(100);
	_exit(3);
}

static void execs(void)
{
	count(50);
	printf("%d\n", execlp("no such program", "none", NULL));
	execle(again[0], again[0], again[1], NULL, environ);
}

static void forks_under_threads(void)
{
	start_thread(allocate_for_ever);
	start_thread(allocate_for_ever);
	for (int i = 0; i < 10; i++) {
		counted();
		count_in(fork());
	}
}

static void forks_without_handlers(void)
{
	for (int i = 0; i < 2; i++) {
		pid_t child = _Fork();

		count(1000);
		if (!child)
			_exit(0);
		await(child);
	}
}

static void spawns(void)
{
	pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

	if (!child) {
		counted(); /* NOLINT(clang-analyzer-unix.Vfork): shells do more than this */
		execv(again[0], again);
		_exit(127);
	}
	await(child);
	check(!posix_spawn(&child, again[0], NULL, NULL, again, environ), "posix_spawn");
	await(child);
	printf("%d\n", system("exit 4"));
	counted();
}

static void becomes_a_daemon(void)
{
	counted();
	check(!daemon(0, 1), "daemon");
	usleep(400000);
	count(10);
}

static void closes_descriptors(void)
{
	struct rlimit limit;
	FILE *own;

	getrlimit(RLIMIT_NOFILE, &limit);
	for (unsigned int fd = 3; fd < limit.rlim_cur && fd < 4096; fd++)
		close(fd);
	counted();
	close_range(3, ~0U, 0);
	counted();
	closefrom(3);
	own = tmpfile();
	count(5000);
	count_in(fork());
	printf("%d has %ld bytes\n", fileno(own), (long)lseek(fileno(own), 0, SEEK_END));
}

static void jails_itself(void)
{
	check(!chroot(".") && !setgid(65534) && !setuid(65534), "jail");
	closefrom(3);
	counted();
	count_in(fork());
}

static void limits_its_memory(void)
{
	struct rlimit limit = { 1 << 30, 1 << 30 };

	check(!setrlimit(RLIMIT_AS, &limit), "setrlimit");
	printf("%d\n",
	       mmap(NULL, 512 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
	counted();
}

#define KILL_FOR(name)                                         \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

static void enters_a_sandbox(void)
{
	static char buffer[8192];
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		KILL_FOR(getrusage),
		KILL_FOR(clock_gettime),
		KILL_FOR(prctl),
		KILL_FOR(tgkill),
		KILL_FOR(openat),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules };
	int zeros = open("/dev/zero", O_RDONLY);

	check(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
		      !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter),
	      "seccomp");
	printf("%zd\n", read(zeros, buffer, sizeof(buffer)));
	for (int i = 0; i < 100; i++)
		pthread_join(start_thread(count_in_thread), NULL);
}

static void keeps_errno_and_dlerror(void)
{
	const char *before = dlerror();
	void *block;

	dlopen("no such library", RTLD_NOW);
	errno = EDOM;
	count(1000);
	block = realloc(malloc(ten), 100000);
	KEEP(block);
	free(block);
	printf("%d %s\n", errno, before ? before : "no error");
	puts(dlerror());
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		SCENARIO(is_killed),
		SCENARIO(crashes),
		SCENARIO(exits_abruptly),
		SCENARIO(execs),
		SCENARIO(forks_under_threads),
		SCENARIO(forks_without_handlers),
		SCENARIO(spawns),
		SCENARIO(becomes_a_daemon),
		SCENARIO(closes_descriptors),
		SCENARIO(jails_itself),
		SCENARIO(limits_its_memory),
		SCENARIO(enters_a_sandbox),
		SCENARIO(keeps_errno_and_dlerror),
		{ 0 },
	};

	return run_scenario(argc, argv, scenarios);
}

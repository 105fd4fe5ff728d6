/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <glib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/seccomp.h"

/* What was logged since the last call, less the first line's head. */
static char *take_log(void)
{
	g_autofree char *head = g_strdup_printf("%d unit/test_log: ", getpid());
	g_autofree char *text = NULL;

	if (!g_file_get_contents(mc_log_path(), &text, NULL, NULL))
		return g_strdup("");
	g_assert_cmpint(unlink(mc_log_path()), ==, 0);
	g_assert_true(!*text || g_str_has_prefix(text, head));
	return g_strdup(*text ? text + strlen(head) : "");
}

static void expect(const char *wanted)
{
	g_autofree char *text = take_log();

	g_assert_cmpstr(text, ==, wanted);
}

static void test_a_line_stays_one_line(void)
{
	g_autofree char *endless = g_strnfill(5000, 'x'), *text = NULL;

	mc_log("%s", "two\nlines\033[0m");
	expect("two?lines?[0m\n");
	mc_log("%s", endless);
	text = take_log();
	g_assert_cmpstr(text + strspn(text, "x"), ==, "\n");
}

static void test_leaves_no_trace_in_the_process(void)
{
	int next_fd = dup(0);
	struct stat status;

	close(next_fd);
	g_assert_cmpint(chdir("/"), ==, 0);
	errno = EDOM;
	mc_log("%d: %m", 1);
	g_assert_cmpint(errno, ==, EDOM);
	g_assert_cmpint(dup(0), ==, next_fd);
	g_assert_cmpint(stat(mc_log_path(), &status), ==, 0);
	g_assert_cmpint(status.st_mode & 0777, ==, 0600);
	expect("1: Numerical argument out of domain\n");
}

static void test_obeys_the_file_size_limit(void)
{
	struct rlimit usual;

	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, usual.rlim_max });
	mc_log("SIGXFSZ");
	setrlimit(RLIMIT_FSIZE, &usual);
	expect("");
}

static void test_obeys_seccomp(void)
{
	static struct mc_filter forbids_all;

	mc_seccomp_add(&forbids_all);
	mc_log("SIGSYS");
	expect("");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_setenv(MC_LOG_VARIABLE, "debug.log", true);
	g_test_add_func("/log/one-line", test_a_line_stays_one_line);
	g_test_add_func("/log/no-trace", test_leaves_no_trace_in_the_process);
	g_test_add_func("/log/file-size-limit", test_obeys_the_file_size_limit);
	g_test_add_func("/log/seccomp", test_obeys_seccomp);
	return g_test_run();
}

/* SPDX-License-Identifier: MIT */
/* Our verdict on a system call is the kernel's, for random filters. */
#include <errno.h>
#include <glib.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/seccomp.h"

#define FILTERS 200
#define CALLS 50
#define STEPS 24

static struct sock_filter random_step(GRand *random, unsigned int steps_left)
{
	static const uint16_t operations[] = {
		BPF_ADD, BPF_SUB, BPF_MUL, BPF_AND, BPF_OR, BPF_XOR
	};
	static const uint16_t tests[] = { BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET };
	uint16_t source = g_rand_boolean(random) ? BPF_X : BPF_K;
	uint32_t small = g_rand_int_range(random, 1, 8);
	const struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, args) + 4 * g_rand_int_range(random, 0, 12)),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
		BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0),
		BPF_STMT(BPF_LDX | BPF_IMM, small),
		BPF_STMT(BPF_ST, 0),
		BPF_STMT(BPF_STX, 0),
		BPF_STMT(BPF_LD | BPF_MEM, 0),
		BPF_STMT(BPF_MISC | BPF_TAX, 0),
		BPF_STMT(BPF_MISC | BPF_TXA, 0),
		BPF_STMT(BPF_ALU | BPF_NEG, 0),
		BPF_STMT(BPF_ALU | BPF_DIV | BPF_K, small),
		BPF_STMT(BPF_ALU | (source ? BPF_LSH : BPF_RSH) | BPF_K, small),
		BPF_STMT(BPF_ALU | operations[small % G_N_ELEMENTS(operations)] | source, small),
		BPF_STMT(BPF_JMP | BPF_JA, small % steps_left),
		BPF_JUMP(BPF_JMP | tests[small % G_N_ELEMENTS(tests)] | source, small,
			 g_rand_int_range(random, 0, steps_left), 0),
	};

	return steps[g_rand_int_range(random, 0, G_N_ELEMENTS(steps))];
}

/* It judges only getppid, by the last bit that its random steps leave. */
static struct mc_filter *random_filter(GRand *random)
{
	static const struct sock_filter start[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_LDX | BPF_IMM, 3),
		BPF_STMT(BPF_ST, 0),
	}, end[] = {
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, 1, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct mc_filter *filter =
		g_malloc0(sizeof(*filter) + sizeof(start) + STEPS * sizeof(*start) + sizeof(end));

	for (size_t i = 0; i < G_N_ELEMENTS(start); i++)
		filter->code[filter->length++] = start[i];
	for (unsigned int left = STEPS; left; left--)
		filter->code[filter->length++] = random_step(random, left);
	for (size_t i = 0; i < G_N_ELEMENTS(end); i++)
		filter->code[filter->length++] = end[i];
	return filter;
}

/* Returns 1 if the kernel refused any of the calls. */
static int compare_with_kernel(struct mc_filter *filter, GRand *random)
{
	struct sock_fprog program = { filter->length, filter->code };
	int refused = 0;

	g_assert_cmpint(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), ==, 0);
	g_assert_cmpint(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), ==, 0);
	for (int i = 0; i < CALLS; i++) {
		struct mc_system_call call = { .number = SYS_getppid };
		long *a = call.arguments;
		bool fails;

		for (size_t n = 0; n < G_N_ELEMENTS(call.arguments); n++)
			a[n] = g_rand_int_range(random, -4, 12);
		fails = syscall(call.number, a[0], a[1], a[2], a[3], a[4], a[5]) < 0;
		g_assert_cmpint(mc_filter_judge(filter, &call), ==, fails ? MC_FAILS : MC_ALLOWED);
		refused |= fails;
	}
	return refused;
}

static void test_random_filters(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int refusing = 0, status = -1;

	for (int i = 0; i < FILTERS; i++) {
		g_autofree struct mc_filter *filter = random_filter(random);

		if (!fork())
			_exit(compare_with_kernel(filter, random));
		wait(&status);
		g_assert_true(WIFEXITED(status));
		refusing += WEXITSTATUS(status);
	}
	g_assert_cmpint(refusing, >, FILTERS / 4);
	g_assert_cmpint(refusing, <, FILTERS);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/seccomp/random-filters", test_random_filters);
	return g_test_run();
}

/* SPDX-License-Identifier: MIT */
/*
 * The slow walk of this process's own stacks. tests/cross/check also runs it on each CPU, once with
 * the compiler's default flags; libgcc is then no oracle, and NO_ORACLE is defined.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include "call_graph.h"

#define DEPTH 128
#define STACK_SIZE (2 << 20)

/* Other ABIs give each frame a large fixed part: 160 bytes on s390x. */
#ifdef __x86_64__
#define MAX_STACK_USE 1024
#else
#define MAX_STACK_USE 3072
#endif

struct result {
	struct mc_regs from;
	struct mc_walk walk;
	uintptr_t frames[DEPTH];
	struct mc_slot slots[MC_WALK_SLOTS(DEPTH)];
	uintptr_t expected[DEPTH];
	unsigned int expected_depth;
};

/* The one that AddressSanitizer gives each thread is too small for the graphs. */
static const stack_t no_signal_stack = { .ss_flags = SS_DISABLE };

static struct mc_walker *walker;
static struct result latest;

static void walk_from_latest(unsigned int max_depth)
{
	latest.walk = (struct mc_walk){ .frames = latest.frames,
					.slots = latest.slots,
					.max_depth = max_depth };
	errno = EDOM;
	mc_walk_self(walker, &latest.from, &latest.walk);
	g_assert_cmpint(errno, ==, EDOM);
}

AS_WRITTEN static void hook(unsigned int max_depth)
{
	latest.from = MC_CALLER_FRAME();
	walk_from_latest(max_depth);
	KEEP(0);
}

#ifndef NO_ORACLE
static _Unwind_Reason_Code expect_frame(struct _Unwind_Context *context, void *unused)
{
	int interrupted = 0;
	uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);

	(void)unused;
	if (pc && (latest.expected_depth || pc == latest.frames[1]))
		latest.expected[latest.expected_depth++] = pc + interrupted;
	return _URC_NO_REASON;
}
#endif

static void check_against_libgcc(void)
{
#ifndef NO_ORACLE
	latest.expected_depth = 0;
	_Unwind_Backtrace(expect_frame, NULL);
	g_assert_cmpmem(latest.frames + 1, (latest.walk.depth - 1) * sizeof(uintptr_t),
			latest.expected, latest.expected_depth * sizeof(uintptr_t));
#endif
}

AS_WRITTEN static void check_frames(struct graph *graph)
{
	hook(DEPTH);
	graph_check(graph, &latest.walk);
	assert_complete(&latest.walk);
	g_assert_cmpuint(latest.walk.generation, >, 1);
	check_against_libgcc();
	KEEP(0);
}

static void run_graphs(void (*leaf)(struct graph *), unsigned int count, bool with_signals)
{
	struct graph graph = { .random = g_rand_new_with_seed(count),
			       .leaf = leaf,
			       .with_signals = with_signals };

	for (unsigned int i = 0; i < count; i++)
		graph_run(&graph);
	g_rand_free(graph.random);
}

static void test_graphs(void)
{
	run_graphs(check_frames, 1000, false);
	mc_walker_forget(walker);
	run_graphs(check_frames, 1001, true);
}

/* A stack between two pages that can't be read. */
static char *map_stack(size_t size)
{
	size_t page = getpagesize();
	char *start = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	g_assert_no_errno(mprotect(start + page, size, PROT_READ | PROT_WRITE));
	return start + page;
}

static void *run_in_thread(void *signal_stack)
{
	stack_t stack = { .ss_sp = signal_stack, .ss_size = STACK_SIZE }, before;

	g_assert_no_errno(sigaltstack(&no_signal_stack, &before));
	run_graphs(check_frames, 100, true);
	g_assert_no_errno(sigaltstack(&stack, NULL));
	run_graphs(check_frames, 200, true);
	sigaltstack(&before, NULL);
	return NULL;
}

static void test_threads_and_signal_stacks(void)
{
	char *stacks[] = { map_stack(STACK_SIZE), map_stack(STACK_SIZE) };

	/* The signal stack lies once above the thread's, and once under it. */
	for (int i = 0; i < 2; i++) {
		pthread_attr_t attributes;
		pthread_t thread;

		pthread_attr_init(&attributes);
		pthread_attr_setstack(&attributes, stacks[i], STACK_SIZE);
		g_assert_cmpint(pthread_create(&thread, &attributes, run_in_thread, stacks[!i]), ==,
				0);
		pthread_join(thread, NULL);
		pthread_attr_destroy(&attributes);
	}
}

static void run_on_stack(void (*function)(void), char *stack, size_t size)
{
	static ucontext_t back, coroutine;

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
	coroutine.uc_link = &back;
	makecontext(&coroutine, function, 0);
	swapcontext(&back, &coroutine);
}

AS_WRITTEN static void check_own_frames(struct graph *graph)
{
	hook(DEPTH);
	graph_check(graph, &latest.walk);
	if (MC_ARCH_HAS_RULES)
		assert_complete(&latest.walk);
}

static void coroutine(void)
{
	run_graphs(check_own_frames, 100, false);
}

static void test_coroutines(void)
{
	for (int i = 0; i < 3; i++) {
		char *stack = map_stack(STACK_SIZE);

		run_on_stack(coroutine, stack, STACK_SIZE);
		munmap(stack, STACK_SIZE);
	}
}

AS_WRITTEN static void check_depth_limit(struct graph *graph)
{
	unsigned int depth;

	(void)graph;
	hook(DEPTH);
	depth = latest.walk.depth;
	hook(depth);
	assert_complete(&latest.walk);
	hook(depth - 1);
	g_assert_cmpint(latest.walk.end, ==, MEMCALLER_STACK_DEPTH_LIMIT);
	g_assert_cmpuint(latest.walk.depth, ==, depth - 1);
}

static void test_depth_limit(void)
{
	run_graphs(check_depth_limit, 20, false);
}

static struct mc_regs ancestor;
static enum mc_ancestry ancestry;

AS_WRITTEN static void look_for_ancestor(int unused)
{
	struct mc_regs from = MC_CALLER_FRAME();

	(void)unused;
	ancestry = mc_walk_find(walker, &from, ancestor.pc, ancestor.sp);
}

AS_WRITTEN static void look_from_below(int unused)
{
	look_for_ancestor(unused);
	KEEP(0);
}

AS_WRITTEN static void be_ancestor(bool by_signal)
{
	ancestor = MC_CALLER_FRAME();
	if (by_signal)
		raise(SIGUSR2);
	else
		look_from_below(0);
	KEEP(0);
}

static void test_ancestry(void)
{
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = look_from_below }, NULL);
	be_ancestor(false);
	g_assert_cmpint(ancestry, ==, MC_ANCESTOR_CALLED);
	be_ancestor(true);
	g_assert_cmpint(ancestry, ==, MC_ANCESTOR_INTERRUPTED);
	look_from_below(0);
	g_assert_cmpint(ancestry, ==, MC_ANCESTOR_GONE);
}

#if MC_ARCH_HAS_RULES
static GHashTable *proofs; /* from a stack pointer to the provable results that started there */
static unsigned int matches, refusals;

__attribute__((no_sanitize("address"))) static bool holds(const struct result *proof)
{
	for (unsigned int i = 0; i < proof->walk.slot_count; i++) {
		if (*proof->slots[i].address != proof->slots[i].value)
			return false;
	}
	return true;
}

AS_WRITTEN static void check_proofs(struct graph *graph)
{
	GPtrArray *here;

	(void)graph;
	hook(DEPTH);
	here = g_hash_table_lookup(proofs, (void *)latest.from.sp);
	if (!here) {
		here = g_ptr_array_new_with_free_func(g_free);
		g_hash_table_insert(proofs, (void *)latest.from.sp, here);
	}
	for (unsigned int i = 0; i < here->len; i++) {
		const struct result *proof = here->pdata[i];

		if (!holds(proof)) {
			refusals++;
			continue;
		}
		g_assert_cmpmem(proof->frames, proof->walk.depth * sizeof(uintptr_t), latest.frames,
				latest.walk.depth * sizeof(uintptr_t));
		matches++;
		return;
	}
	if (latest.walk.provable) {
		g_assert_true(holds(&latest));
		g_ptr_array_add(here, g_memdup2(&latest, sizeof(latest)));
	}
}

static void test_proofs(void)
{
	proofs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	run_graphs(check_proofs, 5000, false);
	g_hash_table_unref(proofs);
	g_assert_cmpuint(matches, >, 300);
	g_assert_cmpuint(refusals, >, 1000);
}

static GArray *addresses;

AS_WRITTEN static void gather_addresses(struct graph *graph)
{
	(void)graph;
	hook(DEPTH);
	g_array_append_vals(addresses, latest.frames, latest.walk.depth);
}

static uintptr_t plausible_word(GRand *random, const uintptr_t *stack, size_t words)
{
	uintptr_t code = g_array_index(addresses, uintptr_t, g_rand_int(random) % addresses->len);

	switch (g_rand_int_range(random, 0, 8)) {
	case 0:
		return (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
	case 1:
		return code + g_rand_int_range(random, -5000, 5000);
	case 2 ... 3:
		return (uintptr_t)stack +
		       sizeof(uintptr_t) * g_rand_int_range(random, -100, words + 100);
	default:
		return code;
	}
}

/* These also fill the table of shortcuts, through all its sizes. */
static void test_corrupt_stacks(void)
{
	size_t words = 65536 / sizeof(uintptr_t);
	uintptr_t *stack = (uintptr_t *)map_stack(65536);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned int ends[MEMCALLER_STACK_UNREADABLE + 1] = { 0 };

	addresses = g_array_new(false, false, sizeof(uintptr_t));
	run_graphs(gather_addresses, 100, true);
	for (size_t i = 0; i < words; i++)
		stack[i] = plausible_word(random, stack, words);
	for (int i = 0; i < 30000; i++) {
		latest.from.pc = plausible_word(random, stack, words);
		latest.from.sp = (uintptr_t)(stack + words -
					     g_rand_int_range(random, 0, i % 2 ? 64 : words));
		latest.from.fp = plausible_word(random, stack, words);
		walk_from_latest(DEPTH);
		ends[latest.walk.end]++;
		g_assert_false(latest.walk.provable &&
			       latest.walk.end == MEMCALLER_STACK_UNREADABLE);
	}
	g_assert_cmpuint(ends[MEMCALLER_STACK_UNREADABLE], >, 100);
	g_assert_cmpuint(ends[MEMCALLER_STACK_NO_MODULE], >, 100);
	g_array_unref(addresses);
	run_graphs(check_frames, 50, true);
}

#ifndef __SANITIZE_ADDRESS__
static void walk_afresh(void)
{
	hook(DEPTH);
	KEEP(0);
}

/* A new walker's first walk reads tables and maps files, so it goes deepest. */
static void test_stack_use(void)
{
	char *stack = memset(map_stack(65536), 0x5a, 65536), *lowest = stack;

	g_free(walker);
	walker = walker_for_self();
	run_on_stack(walk_afresh, stack, 65536);
	while (*lowest == 0x5a)
		lowest++;
	g_test_message("%zu bytes of stack", (size_t)(latest.from.sp - (uintptr_t)lowest));
	g_assert_cmpuint(latest.walk.depth, >, 1);
	g_assert_cmpuint(latest.from.sp - (uintptr_t)lowest, <, MAX_STACK_USE);
}
#endif
#endif

int main(int argc, char **argv)
{
	int status;

	g_test_init(&argc, &argv, NULL);
	sigaltstack(&no_signal_stack, NULL);
	walker = walker_for_self();
	g_test_add_func("/walk/graphs", test_graphs);
	g_test_add_func("/walk/threads-and-signal-stacks", test_threads_and_signal_stacks);
	g_test_add_func("/walk/coroutines", test_coroutines);
	g_test_add_func("/walk/depth-limit", test_depth_limit);
	g_test_add_func("/walk/ancestry", test_ancestry);
#if MC_ARCH_HAS_RULES
	g_test_add_func("/walk/proofs", test_proofs);
	g_test_add_func("/walk/corrupt-stacks", test_corrupt_stacks);
#ifndef __SANITIZE_ADDRESS__
	g_test_add_func("/walk/stack-use", test_stack_use);
#endif
#endif
	status = g_test_run();
	g_free(walker);
	return status;
}

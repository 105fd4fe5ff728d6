/* SPDX-License-Identifier: MIT */
/*
 * Walks of captured registers and stacks. A timer interrupts random call graphs at any instruction,
 * and its handler lays the sample out as perf_event does, by the names in the kernel's header.
 */
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

#include "call_graph.h"
#include "unwind/sample.h"

#if MC_ARCH_HAS_RULES
#include <asm/perf_regs.h>

#define SAMPLES 1500
#define DEPTH 128

/*
 * Some tables are imprecise in epilogues, and stubs have none. On ARM, GLib has none either, and
 * most samples fall in its random numbers.
 */
#ifdef __arm__
#define LEAST_WHOLE 0.1
#else
#define LEAST_WHOLE 0.8
#endif
#define MOST_WRONG 0.03

/* Stores each register at its PERF_REG number, and returns the stack pointer. */
static uintptr_t read_context(const mcontext_t *context, uint64_t *all)
{
#if defined(__x86_64__) || defined(__i386__)
#ifdef __x86_64__
#define COPY(name) all[PERF_REG_X86_##name] = context->gregs[REG_R##name]
	for (int i = 0; i < 8; i++)
		all[PERF_REG_X86_R8 + i] = context->gregs[REG_R8 + i];
#else
#define COPY(name) all[PERF_REG_X86_##name] = (uint32_t)context->gregs[REG_E##name]
#endif
	COPY(AX), COPY(BX), COPY(CX), COPY(DX), COPY(SI), COPY(DI), COPY(BP), COPY(IP);
	return COPY(SP);
#elif defined(__aarch64__)
	for (int i = 0; i <= 30; i++)
		all[PERF_REG_ARM64_X0 + i] = context->regs[i];
	all[PERF_REG_ARM64_PC] = context->pc;
	return all[PERF_REG_ARM64_SP] = context->sp;
#elif defined(__arm__)
	for (int i = 0; i <= PERF_REG_ARM_PC; i++)
		all[i] = ((const uint32_t *)context)[offsetof(mcontext_t, arm_r0) / 4 + i];
	return all[PERF_REG_ARM_SP];
#elif defined(__mips__)
	for (int i = 1; i <= 31; i++)
		all[PERF_REG_MIPS_R1 + i - 1] = context->gregs[i];
	all[PERF_REG_MIPS_PC] = context->pc;
	return all[PERF_REG_MIPS_R29];
#elif defined(__powerpc64__)
	for (int i = 0; i <= PERF_REG_POWERPC_LINK; i++)
		all[i] = context->gp_regs[i];
	return all[PERF_REG_POWERPC_R1];
#elif defined(__s390x__)
	for (int i = 0; i <= 15; i++)
		all[PERF_REG_S390_R0 + i] = context->gregs[i];
	all[PERF_REG_S390_PC] = context->psw.addr;
	return all[PERF_REG_S390_R15];
#elif defined(__riscv)
	for (int i = 0; i < PERF_REG_RISCV_MAX; i++)
		all[i] = context->__gregs[i];
	return all[PERF_REG_RISCV_SP];
#endif
}

static struct graph graph, graph_when_sampled;
static uint64_t registers[64], brief_registers[2];
static uintptr_t copy[(1 << 20) / sizeof(uintptr_t)];
static struct mc_stack_sample sample = { .registers = registers, .stack = copy };
static const uintptr_t *stack_top;
static volatile sig_atomic_t wanted;

__attribute__((no_sanitize("address"))) static void take_sample(int number, siginfo_t *info,
								void *context)
{
	uint64_t all[64] = { 0 };
	const volatile uintptr_t *word =
		(uintptr_t *)read_context(&((ucontext_t *)context)->uc_mcontext, all);
	unsigned int count = 0, brief_count = 0;

	(void)number, (void)info;
	if (!wanted || graph.depth < 3)
		return;
	for (int bit = 0; bit < 64; bit++) {
		if (MC_SAMPLE_REGS_MASK >> bit & 1)
			registers[count++] = all[bit];
		if (mc_brief_registers_mask() >> bit & 1)
			brief_registers[brief_count++] = all[bit];
	}
	for (count = 0; word < stack_top; count++)
		copy[count] = *word++;
	sample.stack_size = count * sizeof(uintptr_t);
	graph_when_sampled = graph;
	graph_when_sampled.depth--; /* its latest return address may not be stored yet */
	wanted = false;
}

static void do_nothing(struct graph *unused)
{
	(void)unused;
}

static void check_short_copy(struct mc_walker *walker, const struct mc_walk *whole)
{
	uintptr_t frames[DEPTH];
	struct mc_walk walk = { .frames = frames, .max_depth = DEPTH };
	struct mc_stack_sample cut = sample;

	cut.stack_size /= 2;
	mc_walk_sample(walker, &cut, &walk);
	g_assert_cmpuint(walk.depth, <=, whole->depth);
	g_assert_cmpmem(frames, walk.depth * sizeof(*frames), whole->frames,
			walk.depth * sizeof(*frames));
	g_assert_cmpint(walk.end, ==,
			walk.depth < whole->depth ? MEMCALLER_STACK_UNREADABLE : walk.end);
}

/* Returns whether the sample reached the caller. */
static bool check_brief_sample(struct mc_walker *walker, const struct mc_walk *whole)
{
	struct mc_stack_sample brief = { brief_registers, copy, MC_BRIEF_STACK_BYTES };
	struct mc_brief_walk walk = mc_walk_brief_sample(walker, whole->frames[0] - 1, &brief);

	g_assert_cmphex(walk.sp, ==, (uintptr_t)stack_top - sample.stack_size);
	if (walk.caller && whole->depth > 1)
		g_assert_cmphex(walk.caller, ==, whole->frames[1]);
	return walk.caller;
}

static void test_samples(void)
{
	g_autofree struct mc_walker *walker = walker_for_samples();
	struct sigaction action = { .sa_sigaction = take_sample,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	uintptr_t frames[DEPTH];
	struct mc_walk walk = { .frames = frames, .max_depth = DEPTH };
	unsigned int whole = 0, wrong = 0, brief = 0;

	stack_top = __builtin_frame_address(0) + 256;
	graph = (struct graph){ .random = g_rand_new_with_seed(1), .leaf = do_nothing };
	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, 500 } }, NULL);
	for (int i = 0; i < SAMPLES; i++) {
		for (wanted = true; wanted;)
			graph_run(&graph);
		mc_walk_sample(walker, &sample, &walk);
		check_short_copy(walker, &walk);
		brief += check_brief_sample(walker, &walk);
		if (graph_is_in(&graph_when_sampled, &walk))
			whole++;
		else if (walk.end != MEMCALLER_STACK_NO_RULE &&
			 walk.end != MEMCALLER_STACK_UNREADABLE)
			wrong++;
	}
	signal(SIGALRM, SIG_IGN);
	g_rand_free(graph.random);
	g_test_message("%u whole and %u wrong of %u samples", whole, wrong, SAMPLES);
	g_assert_cmpuint(whole, >=, SAMPLES * LEAST_WHOLE);
	g_assert_cmpuint(brief, >, 0);
	g_assert_cmpuint(wrong, <=, SAMPLES * MOST_WRONG);
}
#else
static void test_samples(void)
{
	g_test_skip("this CPU's samples can't be walked");
}
#endif

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/sample/any-instruction", test_samples);
	return g_test_run();
}

/* SPDX-License-Identifier: MIT */
#include "call_graph.h"

#include <alloca.h>
#include <signal.h>
#include <stdlib.h>

typedef void (*shape_fn)(struct graph *graph);

static shape_fn choose_shape(struct graph *graph);

/* A macro, so that each shape has a call site of its own. */
#define DESCEND(graph)                                                                          \
	do {                                                                                    \
		(graph)->returns[(graph)->depth++] = MC_ARCH_CODE_ADDRESS(MC_RETURN_ADDRESS()); \
		choose_shape(graph)(graph);                                                     \
		(graph)->depth--;                                                               \
	} while (0)

AS_WRITTEN static void plain(struct graph *graph)
{
	DESCEND(graph);
}

/* Too large for one MIPS or RISC-V instruction to make. */
AS_WRITTEN static void large(struct graph *graph)
{
	char room[70000];

	KEEP(room);
	DESCEND(graph);
}

AS_WRITTEN static void variable(struct graph *graph)
{
	KEEP(alloca(16 * g_rand_int_range(graph->random, 1, 12)));
	DESCEND(graph);
}

AS_WRITTEN static void realigned(struct graph *graph)
{
	_Alignas(128) char room[128];

	KEEP(room);
	DESCEND(graph);
}

AS_WRITTEN static void realigned_and_variable(struct graph *graph)
{
	_Alignas(64) char room[64];

	KEEP(room);
	KEEP(alloca(16 * g_rand_int_range(graph->random, 1, 12)));
	DESCEND(graph);
}

/* Keeps data in every callee-saved register, the frame pointer too. */
AS_WRITTEN static void crowded(struct graph *graph)
{
	static volatile unsigned long v;
	unsigned long a = v++, b = v++, c = v++, d = v++, e = v++, f = v++, g = v++, h = v++;
	unsigned long i = v++, j = v++, k = v++, l = v++;

	DESCEND(graph);
	v = a, v = b, v = c, v = d, v = e, v = f, v = g, v = h, v = i, v = j, v = k, v = l;
}

AS_WRITTEN static void with_early_return(struct graph *graph)
{
	if (__builtin_expect(g_rand_int(graph->random) == 1, 1)) {
		KEEP(g_rand_int(graph->random));
		return;
	}
	DESCEND(graph);
}

static int compare_by_descending(const void *left, const void *right, void *argument)
{
	struct graph *graph = argument;

	(void)left, (void)right;
	DESCEND(graph);
	return 0;
}

AS_WRITTEN static void through_libc(struct graph *graph)
{
	int pair[2] = { 0 };

	qsort_r(pair, 2, sizeof(int), compare_by_descending, graph);
}

static __thread struct graph *volatile signalled;

static void on_signal(int number)
{
	struct graph *graph = signalled;

	(void)number;
	DESCEND(graph);
}

static void on_signal_with_info(int number, siginfo_t *info, void *context)
{
	struct graph *graph = signalled;

	(void)number, (void)info, (void)context;
	DESCEND(graph);
}

/* Some CPUs have one trampoline for each kind of handler. */
AS_WRITTEN static void through_signal(struct graph *graph)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_NODEFER | SA_ONSTACK };

	if (g_rand_boolean(graph->random)) {
		action.sa_sigaction = on_signal_with_info;
		action.sa_flags |= SA_SIGINFO;
	}
	signalled = graph;
	sigaction(SIGUSR1, &action, NULL);
	raise(SIGUSR1);
}

#if defined(__x86_64__)
/* Its frame is found through %rbx, as that of the loader's lazy binding is. */
void call_from_rbx_frame(struct graph *graph, shape_fn shape, size_t room);
__asm__(".pushsection .text\n"
	"call_from_rbx_frame: .cfi_startproc\n"
	"push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16\n"
	"mov %rsp, %rbx; .cfi_def_cfa_register %rbx\n"
	"sub %rdx, %rsp; call *%rsi\n"
	"mov %rbx, %rsp; pop %rbx; .cfi_def_cfa %rsp, 8\n"
	"ret; .cfi_endproc\n"
	".popsection");

AS_WRITTEN static void through_rbx(struct graph *graph)
{
	call_from_rbx_frame(graph, choose_shape(graph), 16 * g_rand_int_range(graph->random, 0, 8));
}
#endif

AS_WRITTEN static shape_fn choose_shape(struct graph *graph)
{
	static const shape_fn shapes[] = {
		through_signal,
		plain,
		large,
		variable,
		realigned,
		realigned_and_variable,
		crowded,
		with_early_return,
		through_libc,
#if defined(__x86_64__)
		through_rbx,
#endif
	};

	if (graph->depth >= graph->wanted_depth)
		return graph->leaf;
	return shapes[g_rand_int_range(graph->random, !graph->with_signals, G_N_ELEMENTS(shapes))];
}

AS_WRITTEN void graph_run(struct graph *graph)
{
	graph->wanted_depth = g_rand_int_range(graph->random, 1, GRAPH_DEPTH);
	DESCEND(graph);
}

void graph_check(const struct graph *graph, const struct mc_walk *walk)
{
	unsigned int missing = graph->depth;

	for (unsigned int i = 0; i < walk->depth && missing; i++)
		missing -= walk->frames[i] == graph->returns[missing - 1];
	g_assert_cmpuint(missing, ==, 0);
}

static struct mc_unwind_tables modules[64];
static unsigned int module_count;

static int add_module(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)size, (void)unused;
	g_assert_cmpuint(module_count, <, G_N_ELEMENTS(modules));
	mc_unwind_tables_init(&modules[module_count], info->dlpi_addr, info->dlpi_phdr,
			      info->dlpi_phnum, info->dlpi_name);
	modules[module_count].generation = module_count + 1;
	module_count++;
	return 0;
}

static struct mc_unwind_tables *find_module(void *unused, uintptr_t address)
{
	(void)unused;
	for (struct mc_unwind_tables *it = modules; it < modules + module_count; it++) {
		for (const ElfW(Phdr) *segment = it->phdrs; segment < it->phdrs + it->phnum;
		     segment++) {
			if (segment->p_type == PT_LOAD &&
			    address - it->bias - segment->p_vaddr < segment->p_memsz)
				return it;
		}
	}
	return NULL;
}

struct mc_walker *walker_for_self(void)
{
	while (module_count)
		mc_unwind_tables_release(&modules[--module_count]);
	dl_iterate_phdr(add_module, NULL);
	return mc_walker_init(g_malloc0(mc_walker_size()), find_module, NULL);
}

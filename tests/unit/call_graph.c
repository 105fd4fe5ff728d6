/* SPDX-License-Identifier: MIT */
#include "call_graph.h"

#include <alloca.h>
#include <dlfcn.h>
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

static void fail_with(const struct mc_walk *walk, const char *fault)
{
	for (unsigned int i = 0; i < walk->depth; i++) {
		Dl_info module = { .dli_fname = "?" };

		dladdr((void *)walk->frames[i], &module);
		g_test_message("%u: %s+%#" G_GINTPTR_MODIFIER "x", i, module.dli_fname,
			       walk->frames[i] - (uintptr_t)module.dli_fbase);
	}
	g_error("%s; its end is %d", fault, walk->end);
}

void assert_complete(const struct mc_walk *walk)
{
#ifdef __arm__
	Dl_info last;

	/* Debian's ARM libraries have no tables for g_test_run or start_thread. */
	if (walk->end == MEMCALLER_STACK_NO_RULE &&
	    dladdr((void *)walk->frames[walk->depth - 1], &last) && strstr(last.dli_fname, ".so"))
		return;
#endif
	if (walk->end != MEMCALLER_STACK_COMPLETE)
		fail_with(walk, "the walk stopped early");
}

bool graph_is_in(const struct graph *graph, const struct mc_walk *walk)
{
	unsigned int missing = graph->depth;

	for (unsigned int i = 0; i < walk->depth && missing; i++)
		missing -= walk->frames[i] == graph->returns[missing - 1];
	return !missing;
}

void graph_check(const struct graph *graph, const struct mc_walk *walk)
{
	if (!graph_is_in(graph, walk))
		fail_with(walk, "the walk missed a frame");
}

static struct mc_unwind_tables modules[64];
static unsigned int module_count;

static void open_file(struct mc_unwind_tables *tables, const struct dl_phdr_info *info)
{
	const char *path = !*info->dlpi_name		  ? "/proc/self/exe"
			   : strchr(info->dlpi_name, '/') ? info->dlpi_name
							  : "[vdso]";
	const ElfW(Phdr) *code = info->dlpi_phdr;

	while (code->p_type != PT_LOAD || !(code->p_flags & PF_X))
		code++;
	g_assert_true(mc_unwind_tables_open(tables, path, (info->dlpi_addr + code->p_vaddr) & -4096,
					    code->p_offset & -4096));
	g_assert_cmphex(tables->bias, ==, info->dlpi_addr);
}

static int add_module(struct dl_phdr_info *info, size_t size, void *from_files)
{
	(void)size;
	g_assert_cmpuint(module_count, <, G_N_ELEMENTS(modules));
	if (from_files)
		open_file(&modules[module_count], info);
	else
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

static struct mc_walker *make_walker(bool from_files)
{
	while (module_count)
		mc_unwind_tables_release(&modules[--module_count]);
	dl_iterate_phdr(add_module, GINT_TO_POINTER(from_files));
	return mc_walker_init(g_malloc0(mc_walker_size()), find_module, NULL);
}

struct mc_walker *walker_for_self(void)
{
	return make_walker(false);
}

struct mc_walker *walker_for_samples(void)
{
	return make_walker(true);
}

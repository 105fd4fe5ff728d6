/* SPDX-License-Identifier: MIT */
/* Turns samples of kernel time into rows. */
#include "record/samplers/private.h"

#ifdef __mips__
#define IS_MIPS true
#else
#define IS_MIPS false
#endif

/* Leaves a row, with its two stacks, well within the smallest sub-buffer. */
#define MOST_NAME_BYTES 8192

struct chain {
	GString *names;
	enum mc_kernel_role roles[PERF_MAX_STACK_DEPTH];
	size_t length;
	uint64_t user_ip; /* given only on a CPU whose registers aren't sampled */
};

static enum mc_kernel_role role_of(struct mc_kernel_function *function)
{
	if (!function->note)
		function->note = 1 + mc_kernel_role(function->name);
	return function->note - 1;
}

static void add_frame(struct chain *chain, struct mc_kallsyms *symbols, uint64_t address)
{
	/* All but the first are return addresses, which may lie just past their function. */
	struct mc_kernel_function *function =
		mc_kallsyms_find(symbols, address - (chain->length > 0));

	if (chain->length == G_N_ELEMENTS(chain->roles) || chain->names->len > MOST_NAME_BYTES)
		return;
	if (chain->length)
		g_string_append_c(chain->names, '\n');
	g_string_append(chain->names, function ? function->name : "[unknown]");
	chain->roles[chain->length++] = function ? role_of(function) : MC_ROLE_NONE;
}

static void read_chain(struct chain *chain, struct mc_kallsyms *symbols,
		       const struct mc_perf_sample *sample)
{
	uint64_t context = PERF_CONTEXT_KERNEL;

	for (struct mc_cursor entries = sample->chain; entries.left && !chain->user_ip;) {
		uint64_t entry = mc_cursor_word(&entries);

		if (entry >= (uint64_t)PERF_CONTEXT_MAX)
			context = entry;
		else if (context == (uint64_t)PERF_CONTEXT_USER)
			chain->user_ip = entry;
		else if (entry)
			add_frame(chain, symbols, entry);
	}
	if (!chain->length)
		add_frame(chain, symbols, sample->ip);
}

void mc_kernel_add(struct mc_kallsyms *symbols, struct mc_sampled_thread *thread,
		   const struct mc_perf_sample *sample, struct mc_walked walked)
{
	const struct mc_sampled_counts one = { .calls = 1, .time_ns = mc_kernel_period_ns() };
	struct mc_sampled_process *process = mc_process_of(thread);
	g_autoptr(GString) names = g_string_new(NULL);
	struct chain chain = { .names = names };
	struct mc_sampled_key key = { .kind = MEMCALLER_KIND_KERNEL, .stack = walked.stack };

	read_chain(&chain, symbols, sample);
	key.op = mc_kernel_class(chain.roles, chain.length, IS_MIPS);
	if (!key.op || walked.ours)
		return;
	if (chain.user_ip)
		key.stack = mc_process_brief_stack(process, chain.user_ip, 0, sample->time_ns);
	key.thread = mc_thread_label(thread);
	key.kernel_stack = mc_sampled_rows_text(&process->rows, names->str);
	key.overflow = walked.overflow || !key.kernel_stack;
	mc_sampled_rows_add(&process->rows, &key, &one);
}

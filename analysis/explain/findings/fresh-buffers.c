// SPDX-License-Identifier: MIT
/* Large blocks go back to the kernel when freed, so each new one is faulted in and zeroed again. */
#include "explain/findings/diagnosis.h"

#define FEWEST_FAULTS 4096
#define FEWEST_BUFFERS 3
#define SMALLEST_BUFFER (64 << 10)
/* No setting makes a thread's arena hold a larger block. The first thread's heap has no limit. */
#define LARGEST_IN_ARENA (63 << 20)
#define LARGEST_KEPT (512 << 20)

static bool concerns(const struct mc_case *suspect G_GNUC_UNUSED, const struct mc_row *row)
{
	return row->owner.node && mc_row_is(row, "minor");
}

/* The rows that allocated the memory which the faults touched. */
static struct mc_group *allocations_of(const struct mc_case *suspect)
{
	const GPtrArray *heap = suspect->profile->rows_of[MEMCALLER_KIND_HEAP];
	g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) rows = g_ptr_array_new(), groups = NULL;

	mc_for_each_row(fault, suspect->group->rows)
		g_hash_table_add(owners, GUINT_TO_POINTER(fault->owner.node));
	mc_for_each_row(row, heap)
		if (g_hash_table_contains(owners, GUINT_TO_POINTER(row->stack.node)) &&
		    !mc_row_is_realloc(row))
			g_ptr_array_add(rows, row);
	groups = mc_group_rows(rows, MC_ORDER(MC_METRIC_CALLS, MC_KEY_KIND));
	return mc_group_sum(rows, groups, MC_METRIC_CALLS);
}

/* Buffers that are in use together can't be one buffer. */
static uint64_t most_held(const struct mc_group *buffers)
{
	uint64_t held = 0;

	mc_for_each_row(row, buffers->rows)
		held += mc_row_held(row->tags->profile, row);
	return MAX(held, MAX(buffers->metrics[MC_METRIC_PEAK_BYTES],
			     buffers->metrics[MC_METRIC_LIVE_BYTES]));
}

/* What glibc's malloc mapped and gave back. Another allocator would ignore its settings. */
static uint64_t bytes_through_glibc(const struct mc_profile *profile)
{
	const GPtrArray *maps = profile->rows_of[MEMCALLER_KIND_MAP];
	uint64_t bytes = 0;

	mc_for_each_row(row, maps)
		if (mc_row_in_glibc_malloc(row))
			bytes = mc_saturating_add(bytes, row->metrics[MC_METRIC_BYTES]);
	return bytes;
}

static void advise(struct mc_case *suspect, const struct mc_group *buffers, uint64_t size,
		   uint64_t held)
{
	const struct mc_thread *thread = buffers->heaviest->tags->thread;
	bool first_thread = thread && thread->process && thread->tid == thread->process->pid;
	uint64_t limit = mc_group_size_limit(buffers);

	g_string_assign(suspect->advice, "reuse one buffer");
	if (limit > LARGEST_KEPT || (!first_thread && size > LARGEST_IN_ARENA) ||
	    bytes_through_glibc(suspect->profile) < suspect->group->metrics[MC_METRIC_BYTES] / 2 ||
	    !mc_thresholds_pay(suspect->profile, suspect->group->value))
		return;
	g_string_append(suspect->advice, ", or have malloc keep freed memory: ");
	mc_append_thresholds(suspect->advice, limit, held);
}

static bool diagnose(struct mc_case *suspect)
{
	uint64_t touched = suspect->group->metrics[MC_METRIC_BYTES], size, held;
	g_autoptr(mc_group_t) buffers = NULL;

	if (suspect->group->value < FEWEST_FAULTS)
		return false;
	buffers = allocations_of(suspect);
	if (buffers->value < FEWEST_BUFFERS)
		return false;
	size = buffers->metrics[MC_METRIC_BYTES] / buffers->value;
	held = most_held(buffers);
	if (size < SMALLEST_BUFFER || held > buffers->metrics[MC_METRIC_BYTES] / 2 ||
	    touched < 2 * MAX(held, size))
		return false;
	g_string_printf(suspect->why,
			"%s allocated and freed %s buffers of %s, and the kernel had to supply and "
			"zero %s anew: %s%s in %s faults",
			suspect->caller, mc_count(buffers->value).text, mc_size(size).text,
			touched < buffers->metrics[MC_METRIC_BYTES] / 2 ? "parts of them" : "each",
			suspect->about, mc_bytes(touched).text,
			mc_count(suspect->group->value).text);
	advise(suspect, buffers, size, held);
	return true;
}

const struct mc_diagnosis mc_fresh_buffers = {
	"fresh-buffers", MEMCALLER_KIND_FAULT, MC_METRIC_CALLS, MC_KEY_OWNER, concerns, diagnose,
};

// SPDX-License-Identifier: MIT
/* Memory that was reserved, against what was touched. Only the second costs anything. */
#include <string.h>

#include "common/names.h"
#include "report/text/view.h"

/* One fault may bring in a huge page, so it must be taken to touch this much. */
#define HUGE_PAGE (2 << 20)
#define HARDLY 0.25
#define SMALLEST_UNTOUCHED (16 << 20)
/* The kernel's own faults that it takes to start a program, on none of the program's blocks. */
#define EXEC_FAULTS 8

struct reservation {
	const char *owner;
	uint64_t reserved;
	uint64_t fresh;	 /* straight from the kernel, so it can't be used without a fault */
	uint64_t direct; /* mapped by the owner itself */
	uint64_t touched;
	uint64_t faults;
	bool untouched; /* hardly touched, even if every fault with no known owner was here */
	bool estimated;
};

struct owners {
	struct mc_string_table labels;
	struct mc_fold places; /* each frame's index in "all" */
	GPtrArray *all;
};

static uint32_t add_owner(void *data, const struct mc_frame *frame)
{
	struct owners *owners = data;
	struct reservation new = { .owner = mc_frame_label(frame) };
	uint32_t index = mc_string_id(&owners->labels, new.owner);

	if (index == owners->all->len)
		g_ptr_array_add(owners->all, g_memdup2(&new, sizeof(new)));
	return index;
}

static struct reservation *reservation_of(struct owners *owners, const struct mc_frame *frame)
{
	uint32_t index = mc_fold_frame(&owners->places, frame);

	return owners->all->pdata[index];
}

static void add_row(struct owners *owners, const struct mc_row *row)
{
	bool mapped = row->kind == MEMCALLER_KIND_MAP && mc_row_is(row, "mmap");
	uint64_t bytes = row->metrics[MC_METRIC_BYTES];
	struct reservation *reservation;

	if (row->kind == MEMCALLER_KIND_FAULT && mc_row_owner(row)) {
		reservation = reservation_of(owners, mc_row_owner(row));
		reservation->touched += bytes;
		reservation->faults += row->metrics[MC_METRIC_CALLS];
		reservation->estimated |= row->estimated;
	} else if (row->stack.node && (mapped || row->kind == MEMCALLER_KIND_HEAP)) {
		reservation = reservation_of(owners, mc_row_caller(row));
		reservation->reserved += mapped && row->inside ? 0 : bytes;
		reservation->fresh += mapped && row->inside ? bytes : 0;
		reservation->direct += mapped && !row->inside ? bytes : 0;
	}
}

static int compare_reserved(const void *first, const void *second)
{
	const struct reservation *a = *(void *const *)first, *b = *(void *const *)second;

	return MC_COMPARE(b->reserved, a->reserved) ?: strcmp(a->owner, b->owner);
}

struct fault_tally {
	uint64_t owned_bytes;
	uint64_t untraced_bytes, untraced_faults;
	bool covers_system_calls;
};

static bool stands_for(const struct mc_row *row, const char *reason)
{
	return row->stack.node && !mc_node_parent(row->tags->profile, row->stack.node) &&
	       !g_strcmp0(mc_row_frame(row, row->stack.node)->function, reason);
}

static void tally_faults(struct fault_tally *tally, const struct mc_row *row)
{
	uint64_t faults = row->metrics[MC_METRIC_CALLS];
	bool in_kernel = stands_for(row, MC_OTHER_SYSTEM_CALLS);

	if (row->owner.node) {
		tally->owned_bytes += row->metrics[MC_METRIC_BYTES];
	} else if (in_kernel || !row->stack.node || stands_for(row, MC_LOST_SAMPLES)) {
		if (in_kernel)
			faults -= MIN(faults,
				      (uint64_t)EXEC_FAULTS * row->tags->profile->processes->len);
		tally->untraced_bytes += row->metrics[MC_METRIC_BYTES];
		tally->untraced_faults += faults;
		tally->covers_system_calls |= in_kernel;
	}
}

GPtrArray *mc_reservations(const struct mc_profile *profile)
{
	GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
	struct owners owners = { .places = { profile, add_owner, .data = &owners }, .all = all };
	const GPtrArray *lists[] = { profile->rows_of[MEMCALLER_KIND_HEAP],
				     profile->rows_of[MEMCALLER_KIND_MAP],
				     profile->rows_of[MEMCALLER_KIND_FAULT], profile->other_rows };
	struct fault_tally tally = { 0 };

	for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
		mc_for_each_row(row, lists[list]) {
			add_row(&owners, row);
			if (row->kind == MEMCALLER_KIND_FAULT)
				tally_faults(&tally, row);
		}
	}
	mc_fold_clear(&owners.places);
	mc_string_table_clear(&owners.labels);
	/* Faults that were never traced to their memory might have touched any of it. */
	if (!tally.owned_bytes || tally.untraced_bytes > MAX(tally.owned_bytes, SMALLEST_UNTOUCHED))
		g_ptr_array_set_size(all, 0);
	mc_for_each(struct reservation, each, all)
		each->untouched = tally.covers_system_calls &&
				  each->reserved >= SMALLEST_UNTOUCHED &&
				  each->fresh >= each->reserved &&
				  ((double)each->faults + tally.untraced_faults) * HUGE_PAGE <
					  HARDLY * each->reserved;
	g_ptr_array_sort(all, compare_reserved);
	return all;
}

void mc_drop_untouched(struct mc_section *heap, const GPtrArray *reservations)
{
	mc_for_each(const struct reservation, reservation, reservations)
		for (unsigned int j = heap->groups->len; reservation->untouched && j--;) {
			const struct mc_group *group = heap->groups->pdata[j];

			if (mc_frame_label(mc_row_caller(group->heaviest)) != reservation->owner)
				continue;
			heap->all->value -= MIN(heap->all->value, group->value);
			g_ptr_array_remove_index(heap->groups, j);
		}
}

void mc_write_untouched(const struct mc_view *view, const GPtrArray *reservations)
{
	const struct reservation *largest = NULL;
	unsigned int more = 0;

	mc_for_each(const struct reservation, each, reservations) {
		if (!each->untouched)
			continue;
		more += largest != NULL;
		largest = largest ?: each;
	}
	if (!largest)
		return;
	mc_paragraph(&view->terminal, MC_NOTE, "  idle: ", "%s reserved %s and touched %s%s",
		     largest->owner, mc_bytes(largest->reserved).text,
		     mc_amount(MC_METRIC_BYTES, largest->touched, largest->estimated).text,
		     more ? mc_label("; %u more in --kind fault", more) : "");
}

void mc_write_reservations(const struct mc_view *view, const GPtrArray *reservations)
{
	g_autoptr(mc_table) table = mc_table_new("rre");
	g_autoptr(GPtrArray) listed = g_ptr_array_new();

	/* Memory that malloc recycles or realloc extends is asked for again, but faults once. */
	mc_for_each(struct reservation, each, reservations)
		if (each->fresh + each->direct > each->reserved / 2)
			g_ptr_array_add(listed, each);
	if (!listed->len)
		return;
	mc_table_add(table, MC_BOLD, "reserved");
	mc_table_add(table, MC_BOLD, "faulted in");
	mc_table_add(table, MC_BOLD, "owner");
	for (unsigned int i = 0; i < MIN(listed->len, view->entries); i++) {
		const struct reservation *each = listed->pdata[i];

		if (!mc_view_lists(view, each->reserved,
				   ((const struct reservation *)listed->pdata[0])->reserved))
			break;
		mc_table_add(table, MC_PLAIN, mc_bytes(each->reserved).text);
		mc_table_add(table, MC_PLAIN,
			     mc_amount(MC_METRIC_BYTES, each->touched, each->estimated).text);
		mc_table_add(table, MC_NAME, each->owner);
	}
	mc_view_gap(view);
	mc_table_print(table, &view->terminal);
}

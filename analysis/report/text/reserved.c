// SPDX-License-Identifier: MIT
#include "report/text/reserved.h"

#include <string.h>

#include "explain/labels.h"
#include "common/reasons.h"

/* One fault may bring in a huge page, so it must be taken to touch this much. */
#define HUGE_PAGE (2 << 20)
#define HARDLY 0.25
#define SMALLEST_UNTOUCHED (16 << 20)
/* The kernel's own faults that it takes to start a program, on none of the program's blocks. */
#define EXEC_FAULTS 8

struct reservation {
	char *owner;
	uint64_t reserved;
	uint64_t fresh;	 /* straight from the kernel, so it can't be used without a fault */
	uint64_t direct; /* mapped by the owner itself */
	uint64_t touched;
	uint64_t faults;
	uint64_t untraced_faults; /* of the whole profile: any of them may have been here */
	bool estimated;
};

static void free_reservation(void *reservation)
{
	g_free(((struct reservation *)reservation)->owner);
	g_free(reservation);
}

struct owners {
	GHashTable *by_label;
	struct reservation **by_frame;
	GPtrArray *all;
};

static struct reservation *reservation_of(struct owners *owners, const struct mc_frame *frame)
{
	struct reservation **known = &owners->by_frame[frame->id];
	g_autofree char *label = *known ? NULL : mc_frame_label(frame);

	if (!*known)
		*known = g_hash_table_lookup(owners->by_label, label);
	if (!*known) {
		*known = g_new0(struct reservation, 1);
		(*known)->owner = g_steal_pointer(&label);
		g_hash_table_insert(owners->by_label, (*known)->owner, *known);
		g_ptr_array_add(owners->all, *known);
	}
	return *known;
}

static void add_row(struct owners *owners, const struct mc_profile *profile,
		    const struct mc_row *row)
{
	bool mapped = row->kind == MEMCALLER_KIND_MAP && mc_row_is(row, "mmap");
	uint64_t bytes = row->metrics[MC_METRIC_BYTES];
	struct reservation *reservation;

	if (row->kind == MEMCALLER_KIND_FAULT && mc_row_owner(profile, row)) {
		reservation = reservation_of(owners, mc_row_owner(profile, row));
		reservation->touched += bytes;
		reservation->faults += row->metrics[MC_METRIC_CALLS];
		reservation->estimated |= row->estimated;
	} else if (row->stack.node && (mapped || row->kind == MEMCALLER_KIND_HEAP)) {
		reservation = reservation_of(owners, mc_row_caller(profile, row));
		reservation->reserved += mapped && row->inside ? 0 : bytes;
		reservation->fresh += mapped && row->inside ? bytes : 0;
		reservation->direct += mapped && !row->inside ? bytes : 0;
	}
}

static int compare_reserved(const void *first, const void *second)
{
	const struct reservation *a = *(void *const *)first, *b = *(void *const *)second;

	if (a->reserved != b->reserved)
		return a->reserved > b->reserved ? -1 : 1;
	return strcmp(a->owner, b->owner);
}

struct fault_tally {
	uint64_t owned_bytes;
	uint64_t untraced_bytes, untraced_faults;
	bool covers_system_calls;
};

static bool stands_for(const struct mc_profile *profile, const struct mc_row *row,
		       const char *reason)
{
	return row->stack.node && !mc_node_parent(profile, row->stack.node) &&
	       !g_strcmp0(mc_node_frame(profile, row->stack.node)->function, reason);
}

static void tally_faults(struct fault_tally *tally, const struct mc_profile *profile,
			 const struct mc_row *row)
{
	uint64_t faults = row->metrics[MC_METRIC_CALLS];
	bool in_kernel = stands_for(profile, row, MC_OTHER_SYSTEM_CALLS);

	if (row->owner.node) {
		tally->owned_bytes += row->metrics[MC_METRIC_BYTES];
	} else if (in_kernel || !row->stack.node || stands_for(profile, row, MC_LOST_SAMPLES)) {
		if (in_kernel)
			faults -= MIN(faults, (uint64_t)EXEC_FAULTS * profile->processes->len);
		tally->untraced_bytes += row->metrics[MC_METRIC_BYTES];
		tally->untraced_faults += faults;
		tally->covers_system_calls |= in_kernel;
	}
}

GPtrArray *mc_reservations(const struct mc_profile *profile)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *all = g_ptr_array_new_with_free_func(free_reservation);
	g_autofree struct reservation **by_frame =
		mc_side_table(profile->frames, sizeof(struct reservation *));
	struct owners owners = { known, by_frame, all };
	const GPtrArray *lists[] = { profile->rows_of[MEMCALLER_KIND_HEAP],
				     profile->rows_of[MEMCALLER_KIND_MAP],
				     profile->rows_of[MEMCALLER_KIND_FAULT], profile->other_rows };
	struct fault_tally tally = { 0 };

	for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
		for (unsigned int i = 0; i < lists[list]->len; i++) {
			const struct mc_row *row = lists[list]->pdata[i];

			add_row(&owners, profile, row);
			if (row->kind == MEMCALLER_KIND_FAULT)
				tally_faults(&tally, profile, row);
		}
	}
	/* Faults that were never traced to their memory might have touched any of it. */
	if (!tally.owned_bytes || tally.untraced_bytes > MAX(tally.owned_bytes, SMALLEST_UNTOUCHED))
		g_ptr_array_set_size(all, 0);
	for (unsigned int i = 0; i < all->len; i++)
		((struct reservation *)all->pdata[i])->untraced_faults =
			tally.covers_system_calls ? tally.untraced_faults : UINT64_MAX;
	g_ptr_array_sort(all, compare_reserved);
	return all;
}

static bool is_untouched(const struct reservation *reservation)
{
	return reservation->reserved >= SMALLEST_UNTOUCHED &&
	       reservation->fresh >= reservation->reserved &&
	       ((double)reservation->faults + (double)reservation->untraced_faults) * HUGE_PAGE <
		       HARDLY * reservation->reserved;
}

void mc_drop_untouched(struct mc_section *heap, const GPtrArray *reservations)
{
	for (unsigned int i = 0; i < reservations->len; i++) {
		const struct reservation *reservation = reservations->pdata[i];

		for (unsigned int j = heap->groups->len; is_untouched(reservation) && j--;) {
			const struct mc_group *group = heap->groups->pdata[j];
			g_autofree char *label =
				mc_frame_label(mc_row_caller(group->profile, group->heaviest));

			if (strcmp(label, reservation->owner) != 0)
				continue;
			heap->all->value -= MIN(heap->all->value, group->value);
			g_ptr_array_remove_index(heap->groups, j);
		}
	}
}

void mc_write_untouched(const struct mc_view *view, const GPtrArray *reservations)
{
	const struct reservation *largest = NULL;
	g_autofree char *others = NULL;
	unsigned int more = 0;

	for (unsigned int i = 0; i < reservations->len; i++) {
		if (!is_untouched(reservations->pdata[i]))
			continue;
		more += largest != NULL;
		largest = largest ?: reservations->pdata[i];
	}
	if (!largest)
		return;
	others = g_strdup_printf("; %u more in --kind fault", more);
	mc_paragraph(&view->terminal, MC_NOTE, "  idle: ", "%s reserved %s and touched %s%s",
		     largest->owner, mc_bytes(largest->reserved).text,
		     mc_amount(MC_METRIC_BYTES, largest->touched, largest->estimated).text,
		     more ? others : "");
}

void mc_write_reservations(const struct mc_view *view, const GPtrArray *reservations)
{
	g_autoptr(mc_table) table = mc_table_new("rre");
	g_autoptr(GPtrArray) listed = g_ptr_array_new();

	/* Memory that malloc recycles or realloc extends is asked for again, but faults only once.
	 */
	for (unsigned int i = 0; i < reservations->len; i++) {
		struct reservation *each = reservations->pdata[i];

		if (each->fresh + each->direct > each->reserved / 2)
			g_ptr_array_add(listed, each);
	}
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

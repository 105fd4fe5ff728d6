// SPDX-License-Identifier: MIT
/* One process's modules and blocks, and the end of its tables. */
#include "read/aggregator/image.h"

static int order_modules(const void *left, const void *right)
{
	const struct mc_traced_module *a = left, *b = right;

	return MC_COMPARE(a->start, b->start) ?: MC_COMPARE(a->generation, b->generation);
}

/* Also drops repeats. The sort is stable, so the latest word on an address stands. */
static void sort_modules(struct mc_raw_image *image)
{
	struct mc_traced_module *modules = (struct mc_traced_module *)image->modules->data;
	unsigned int kept = 0;
	uint64_t reach = 0;

	g_array_sort(image->modules, order_modules);
	for (unsigned int i = 0; i < image->modules->len; i++) {
		if (i + 1 < image->modules->len && !order_modules(&modules[i], &modules[i + 1]))
			continue;
		reach = MAX(reach, modules[i].end);
		modules[kept] = modules[i];
		modules[kept++].reach = reach;
	}
	g_array_set_size(image->modules, kept);
	image->distinct_modules = kept;
	image->modules_sorted = true;
}

void mc_raw_image_add_module(struct mc_raw_image *image, const struct mc_traced_module *module)
{
	if (!image->modules)
		image->modules = g_array_new(false, false, sizeof(*module));
	g_array_append_vals(image->modules, module, 1);
	image->modules_sorted = false;
	/* A long recording repeats its modules again and again. */
	if (image->modules->len > 2 * image->distinct_modules + 32)
		sort_modules(image);
}

struct mc_site mc_raw_image_locate(struct mc_raw_image *image, const struct mc_raw_frame *frame)
{
	uint64_t address = frame->address - (frame->address != 0);
	const struct mc_traced_module *modules, *best = NULL;
	unsigned int low = 0;

	if (!image->modules)
		return (struct mc_site){ NULL, address };
	if (!image->modules_sorted)
		sort_modules(image);
	modules = (const struct mc_traced_module *)image->modules->data;
	for (unsigned int high = image->modules->len; low < high;) {
		unsigned int middle = low + (high - low) / 2;

		if (modules[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- && modules[low].reach > address) {
		if (address < modules[low].end && modules[low].generation <= frame->generation &&
		    (!best || modules[low].generation > best->generation))
			best = &modules[low];
	}
	return best ? (struct mc_site){ best->module, address - best->bias }
		    : (struct mc_site){ NULL, address };
}

void mc_raw_image_add_block(struct mc_raw_image *image, const struct mc_block_record *record)
{
	if (!image->blocks && image->aggregator->keep_blocks)
		image->blocks = g_array_new(false, false, sizeof(*record));
	if (image->blocks)
		g_array_append_vals(image->blocks, record, 1);
}

static void free_totals(struct mc_totals_state *totals)
{
	g_clear_pointer(&totals->strings, g_array_unref);
	g_clear_pointer(&totals->depths, g_array_unref);
	if (totals->continued)
		g_string_free(totals->continued, true);
	g_free(totals);
}

static void free_calls(struct mc_call_state *calls)
{
	g_clear_pointer(&calls->threads, g_hash_table_unref);
	mc_live_table_clear(&calls->live[0]);
	mc_live_table_clear(&calls->live[1]);
	g_free(calls);
}

void mc_raw_image_free_tables(struct mc_raw_image *image)
{
	image->totals_merged |= image->totals != NULL;
	image->bad_batches += image->totals && image->totals->continued;
	g_clear_pointer(&image->tables[MC_TOTALS], mc_raw_table_free);
	g_clear_pointer(&image->tables[MC_CALLS], mc_raw_table_free);
	g_clear_pointer(&image->totals, free_totals);
	g_clear_pointer(&image->calls, free_calls);
	g_clear_pointer(&image->blocks, g_array_unref);
	mc_held_clear(&image->held);
}

void mc_raw_image_clear(void *data)
{
	struct mc_raw_image *image = data;

	mc_raw_image_free_tables(image);
	g_clear_pointer(&image->modules, g_array_unref);
	if (image->unattributed)
		g_free(image->process);
	g_free(image->claims);
}

// SPDX-License-Identifier: MIT
#include "symbols/private.h"

struct entry {
	uint64_t start;
	uint64_t end;
	uint64_t reach; /* the greatest end among this entry and those that start earlier */
	void *value;
};

void mc_ranges_add(struct mc_ranges *ranges, uint64_t start, uint64_t end, void *value)
{
	struct entry entry = { .start = start, .end = end, .value = value };

	if (start >= end)
		return;
	if (!ranges->entries)
		ranges->entries = g_array_new(false, false, sizeof(entry));
	g_array_append_val(ranges->entries, entry);
	ranges->sorted = false;
}

void mc_ranges_clear(struct mc_ranges *ranges)
{
	g_clear_pointer(&ranges->entries, g_array_unref);
}

static int latest_start_first(const void *a, const void *b)
{
	const struct entry *left = a, *right = b;

	return MC_COMPARE(right->start, left->start);
}

/* Sorted backwards, so that a stable sort and a forward scan prefer the first one added. */
static void sort(struct mc_ranges *ranges)
{
	uint64_t reach = 0;

	g_array_sort(ranges->entries, latest_start_first);
	for (size_t i = ranges->entries->len; i--;) {
		struct entry *entry = &g_array_index(ranges->entries, struct entry, i);

		reach = MAX(reach, entry->end);
		entry->reach = reach;
	}
	ranges->sorted = true;
}

void *mc_ranges_find_nth(struct mc_ranges *ranges, uint64_t address, size_t skipped)
{
	const struct entry *entries;
	size_t low = 0, high;

	if (!ranges->entries)
		return NULL;
	if (!ranges->sorted)
		sort(ranges);
	entries = &g_array_index(ranges->entries, struct entry, 0);
	for (high = ranges->entries->len; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (entries[middle].start > address)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < ranges->entries->len && entries[low].reach > address; low++)
		if (entries[low].end > address && !skipped--)
			return entries[low].value;
	return NULL;
}

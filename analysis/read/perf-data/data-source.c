// SPDX-License-Identifier: MIT
#include "read/perf-data/perf-data.h"

#include <linux/perf_event.h>

#define HAS(source, field, flag) (((source)&PERF_MEM_S(field, flag)) != 0)
#define SNOOPX_SHIFT 38

/* PERF_MEM_LVLNUM_*, with which recent kernels name the level. */
static const char *const numbered_levels[16] = {
	[1] = "L1",	[2] = "L2",   [3] = "L3",	[4] = "L4",    [5] = "L2 MHB",
	[6] = "MSC",	[7] = "L0",   [8] = "uncached", [9] = "CXL",   [10] = "I/O",
	[11] = "cache", [12] = "LFB", [13] = "RAM",	[14] = "PMEM",
};

/* Older kernels set one of these flags, or several for a miss, where the furthest tells most. */
static const struct {
	uint64_t flags;
	const char *name;
} flagged_levels[] = {
	{ PERF_MEM_LVL_UNC, "uncached" },
	{ PERF_MEM_LVL_IO, "I/O" },
	{ PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2, "remote RAM" },
	{ PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2, "remote cache" },
	{ PERF_MEM_LVL_LOC_RAM, "RAM" },
	{ PERF_MEM_LVL_L3, "L3" },
	{ PERF_MEM_LVL_L2, "L2" },
	{ PERF_MEM_LVL_LFB, "LFB" },
	{ PERF_MEM_LVL_L1, "L1" },
};

static const char *level_of(struct mc_profile *profile, uint64_t source)
{
	const char *name = numbered_levels[source >> PERF_MEM_LVLNUM_SHIFT & 0xf];
	bool remote = name && HAS(source, REMOTE, REMOTE);
	bool missed = HAS(source, LVL, MISS) && !HAS(source, LVL, HIT);
	char text[32];

	for (size_t i = 0; !name && i < G_N_ELEMENTS(flagged_levels); i++)
		if (source >> PERF_MEM_LVL_SHIFT & flagged_levels[i].flags)
			name = flagged_levels[i].name;
	if (!name)
		return NULL;
	g_snprintf(text, sizeof(text), "%s%s%s", remote ? "remote " : "", name,
		   missed ? " miss" : "");
	return mc_profile_string(profile, text);
}

static const char *snoop_of(uint64_t source)
{
	if (HAS(source, SNOOP, HITM))
		return "HitM";
	if (source >> SNOOPX_SHIFT & 3)
		return source >> SNOOPX_SHIFT & 1 ? "Fwd" : "Peer";
	if (HAS(source, SNOOP, HIT))
		return "Hit";
	if (HAS(source, SNOOP, MISS))
		return "Miss";
	return HAS(source, SNOOP, NONE) ? "None" : NULL;
}

static const char *tlb_of(struct mc_profile *profile, uint64_t source)
{
	static const char *const places[] = { "L1", "L2", "walker", "fault" };
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
		if (source & PERF_MEM_S(TLB, L1) << i)
			g_string_append_printf(text, "%s%s ", text->len ? "or " : "", places[i]);
	if (HAS(source, TLB, HIT) || HAS(source, TLB, MISS))
		g_string_append(text, HAS(source, TLB, HIT) ? "hit" : "miss");
	return mc_profile_string(profile, g_strchomp(text->str));
}

void mc_describe_access(struct mc_profile *profile, struct mc_tags *tags, uint64_t data_source)
{
	tags->op = HAS(data_source, OP, LOAD) ? "load" : "access";
	if (HAS(data_source, OP, STORE))
		tags->op = "store";
	tags->level = level_of(profile, data_source);
	tags->snoop = snoop_of(data_source);
	tags->tlb = tlb_of(profile, data_source);
	tags->locked = HAS(data_source, LOCK, LOCKED);
}

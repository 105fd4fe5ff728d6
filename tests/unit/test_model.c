// SPDX-License-Identifier: MIT
/* The profile, and what explain/ makes of it, on random calls against plain walks and sums. */
#include <string.h>

#include "explain/groups.h"
#include "explain/explain.h"
#include "model/fold.h"

#define DEEPEST 6
#define CALLS 400
#define ROUNDS 20

static const struct {
	const char *module, *function;
	enum mc_origin origin;
} code[] = {
	{ "/lib/libc.so.6", "malloc", MC_ORIGIN_RUNTIME },
	{ "/home/app", "std::vector<int>::push_back(int)", MC_ORIGIN_RUNTIME },
	{ "/usr/lib/libz.so", "deflate", MC_ORIGIN_SYSTEM },
	{ "/home/app", "xmalloc", MC_ORIGIN_USER },
	{ "/home/app", "parse", MC_ORIGIN_USER },
	{ "/home/app", "main", MC_ORIGIN_USER },
};

struct call {
	char stack[DEEPEST + 1]; /* digits that index "code", outermost first */
	uint8_t kind, end, thread, bucket;
	uint64_t calls, time_ns;
};

static GRand *dice;

static void draw(struct call *calls)
{
	static const uint8_t kinds[] = { MEMCALLER_KIND_COPY, MEMCALLER_KIND_HEAP,
					 MEMCALLER_KIND_MAP, MEMCALLER_KIND_FAULT };

	for (struct call *call = calls; call < calls + CALLS; call++) {
		*call = (struct call){ .kind = kinds[g_rand_int_range(dice, 0, 4)],
				       .end = g_rand_int_range(dice, 0, 2),
				       .thread = g_rand_int_range(dice, 0, 2),
				       .bucket = g_rand_int_range(dice, 0, 2) *
						 (MEMCALLER_SIZE_BUCKETS - 1),
				       .calls = UINT64_C(1) << g_rand_int_range(dice, 0, 30),
				       .time_ns = g_rand_int_range(dice, 0, 1000) };
		for (int i = g_rand_int_range(dice, 0, DEEPEST + 1); i--;)
			call->stack[i] = '0' + g_rand_int_range(dice, 0, G_N_ELEMENTS(code));
	}
}

static struct mc_row *row_for(struct mc_profile *profile, const struct call *call)
{
	struct mc_thread thread = { .tid = 1 + call->thread };
	struct mc_tags tags = { .kind = call->kind,
				.op = "op",
				.thread = mc_profile_thread(profile, &thread) };
	struct mc_stack stack = { .end = call->end };

	for (const char *digit = call->stack; *digit; digit++) {
		struct mc_module module = { .path = code[*digit - '0'].module };
		struct mc_frame frame = { .function = code[*digit - '0'].function,
					  .offset = *digit,
					  .module = mc_profile_module(profile, &module) };

		stack.node =
			mc_profile_child(profile, stack.node, mc_profile_frame(profile, &frame));
	}
	return mc_profile_row_for(profile, mc_profile_tags(profile, &tags), stack,
				  (struct mc_stack){ 0 });
}

static struct mc_profile *build(const struct call *calls, unsigned int split, bool backwards)
{
	struct mc_profile *profile = mc_profile_new(split);

	for (int i = 0; i < CALLS; i++) {
		const struct call *call = &calls[backwards ? CALLS - 1 - i : i];
		struct mc_row *row = row_for(profile, call);

		row->metrics[MC_METRIC_CALLS] += call->calls;
		row->metrics[MC_METRIC_TIME_NS] += call->time_ns;
		mc_row_add_size(profile, row, call->bucket, call->calls);
		mc_row_add_held(profile, row, call->time_ns % 5 ? 0 : call->time_ns);
	}
	return profile;
}

static void check_row(struct mc_profile *profile, const struct call *calls, const struct call *call)
{
	struct mc_row *row = row_for(profile, call);
	struct mc_histogram sizes = mc_row_sizes(profile, row);
	uint64_t total = 0, in_bucket = 0, held = 0;
	bool shared = false;

	for (const struct call *other = calls; other < calls + CALLS; other++) {
		if (strcmp(other->stack, call->stack) != 0 || other->kind != call->kind ||
		    other->end != call->end || (profile->split && other->thread != call->thread))
			continue;
		total += other->calls;
		in_bucket += other->bucket == call->bucket ? other->calls : 0;
		held += other->time_ns % 5 ? 0 : other->time_ns;
		shared |= other->thread != call->thread;
	}
	g_assert_cmpuint(row->metrics[MC_METRIC_CALLS], ==, total);
	g_assert_cmpuint(mc_histogram_get(&sizes, call->bucket), ==, in_bucket);
	g_assert_cmpuint(mc_row_held(profile, row), ==, held);
	g_assert_cmpint(row->tags->thread ? row->tags->thread->tid : 0, ==,
			shared ? 0 : 1 + call->thread);
}

static void test_rows_add_up_by_key(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		g_autoptr(mc_profile_t) profile = NULL;
		struct call calls[CALLS];

		draw(calls);
		profile = build(calls, round % 2 ? MC_SPLIT_THREAD : 0, false);
		for (int i = 0; i < CALLS; i++)
			check_row(profile, calls, &calls[i]);
	}
}

/* More rows than a chunk holds, all at one node. */
static void test_rows_stay_put_through_a_reset(void)
{
	g_autoptr(mc_profile_t) profile = mc_profile_new(0);
	const struct mc_tags *tags = mc_profile_tags(profile, &(struct mc_tags){ .op = "minor" });
	g_autoptr(GPtrArray) rows = g_ptr_array_new();

	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = 0; i < 40000; i++) {
			struct mc_row *row =
				mc_profile_row_for(profile, tags, (struct mc_stack){ 0 },
						   (struct mc_stack){ .node = i });

			g_ptr_array_add(rows, row);
			g_assert_true(row == rows->pdata[i] && row->id == i &&
				      profile->rows->len == i + 1);
			g_assert_false(row->metrics[MC_METRIC_BYTES] ||
				       mc_row_sizes(profile, row).length);
			row->metrics[MC_METRIC_BYTES] = 1;
			mc_row_add_size(profile, row, 3, UINT64_C(1) << i % 64);
		}
		mc_profile_reset_rows(profile);
	}
}

static void explain(struct mc_profile *profile)
{
	const struct mc_options options = { 0 };

	mc_blame(profile, &options);
	mc_find_nesting(profile);
	mc_select_stacks(profile, &options);
}

static void check_blame(const struct mc_profile *profile, const struct mc_row *row)
{
	enum mc_origin best = MC_ORIGIN_RUNTIME;
	bool caller_found = !row->caller;
	uint32_t blame = 0;

	mc_for_each_node(node, profile, row->stack.node) {
		const struct mc_frame *frame = mc_node_frame(profile, node);

		g_assert_cmpint(frame->origin, ==, code[frame->offset - '0'].origin);
		blame = frame->origin > best ? node : blame;
		best = MAX(best, frame->origin);
	}
	g_assert_cmpuint(row->blame, ==, blame);
	mc_for_each_node(node, profile, blame)
		caller_found |= node == row->caller && mc_node_frame(profile, node)->origin == best;
	g_assert_true(caller_found && !blame == !row->caller);
	g_assert_cmpuint(row->own_ns, <=, row->metrics[MC_METRIC_TIME_NS]);
}

static void check_ranking(const struct mc_profile *profile)
{
	g_autoptr(GPtrArray) functions = mc_rank_by_time(profile, &(struct mc_options){ 0 });
	uint64_t previous = UINT64_MAX;
	unsigned int rows = 0;

	mc_for_each(const struct mc_group, function, functions) {
		uint64_t own_ns = 0;

		mc_for_each(const struct mc_row, row, function->rows) {
			g_assert_cmpstr(mc_caller_name(row, false), ==,
					mc_caller_name(function->heaviest, false));
			g_assert_false(
				mc_row_outweighs(row, function->heaviest, MC_METRIC_TIME_NS));
			own_ns += row->own_ns;
		}
		g_assert_true(function->value == own_ns && own_ns <= previous);
		previous = own_ns;
		rows += function->rows->len;
	}
	g_assert_cmpuint(rows, ==, profile->rows->len);
}

static void test_any_order_is_explained_alike(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		g_autoptr(mc_profile_t) one = NULL, other = NULL;
		g_autoptr(GPtrArray) first = NULL, second = NULL;
		struct call calls[CALLS];

		draw(calls);
		explain(one = build(calls, 0, false));
		explain(other = build(calls, 0, true));
		check_ranking(one);
		first = mc_sorted_rows(one);
		second = mc_sorted_rows(other);
		g_assert_cmpuint(first->len, ==, second->len);
		for (unsigned int i = 0; i < first->len; i++) {
			const struct mc_row *a = first->pdata[i], *b = second->pdata[i];

			check_blame(one, a);
			g_assert_true(!i || mc_row_compare(first->pdata[i - 1], a) < 0);
			g_assert_cmpmem(a->metrics, sizeof(a->metrics), b->metrics,
					sizeof(b->metrics));
			g_assert_cmpuint(a->own_ns, ==, b->own_ns);
			g_assert_cmpstr(mc_caller_name(a, true), ==, mc_caller_name(b, true));
			g_assert_cmpstr(mc_row_route(a), ==, mc_row_route(b));
		}
	}
}

static uint32_t frame_bit(void *asked, const struct mc_frame *frame)
{
	++*(unsigned int *)asked;
	return 1 << frame->id;
}

static void test_a_fold_is_a_walk(void)
{
	g_autoptr(mc_profile_t) profile = NULL;
	g_autofree struct mc_node_links *links = NULL;
	unsigned int asked = 0, children = 0;
	g_auto(mc_fold) fold = { NULL, frame_bit, mc_fold_any, .data = &asked };
	struct call calls[CALLS];

	draw(calls);
	fold.profile = profile = build(calls, 0, false);
	links = mc_link_children(&profile->tree);
	for (uint32_t stack = profile->tree.count; stack--;) {
		uint32_t bits = 0;

		mc_for_each_node(node, profile, stack)
			bits |= 1 << mc_node_frame_id(profile, node);
		g_assert_cmpuint(mc_fold_node(&fold, stack), ==, bits);
		for (uint32_t child = links[stack].first_child; child;
		     child = links[child].next_sibling, children++)
			g_assert_cmpuint(mc_node_parent(profile, child), ==, stack);
	}
	g_assert_cmpuint(asked, ==, profile->frames->len);
	g_assert_cmpuint(children, ==, profile->tree.count - 1);
}

static void test_the_timeline_loses_nothing(void)
{
	g_autofree struct mc_timeline *timeline = g_new0(struct mc_timeline, 1);
	uint64_t sent = 0, kept = 0;

	for (int i = 0; i < 300; i++) {
		int64_t from_ns = (int64_t)g_rand_int(dice) << i / 30;
		struct mc_bucket amounts = { .bytes[MEMCALLER_KIND_IO] = g_rand_int(dice) };

		mc_timeline_spread(timeline, from_ns, from_ns + g_rand_int(dice), &amounts);
		mc_timeline_at(timeline, from_ns)->heap_change += 10;
		sent += amounts.bytes[MEMCALLER_KIND_IO];
	}
	mc_timeline_sum_heap(timeline);
	g_assert_cmpuint(timeline->length, <=, MC_TIMELINE_BUCKETS);
	for (unsigned int i = 0; i < timeline->length; i++)
		kept += timeline->buckets[i].bytes[MEMCALLER_KIND_IO];
	g_assert_cmpuint(kept, ==, sent);
	g_assert_cmpuint(timeline->buckets[timeline->length - 1].heap_bytes, ==, 3000);
}

static void test_a_loss_shows_past_the_last_warning(void)
{
	g_autoptr(mc_profile_t) profile = mc_profile_new(0);

	for (int i = 0; i < 150; i++)
		mc_profile_warn(profile, "note", false, "%d", i);
	g_assert_true(profile->complete);
	mc_profile_warn(profile, "loss", true, "lost");
	g_assert_false(profile->complete);
	g_assert_cmpuint(profile->warnings.count, ==, 101);
	g_assert_cmpstr(profile->warnings.items[100].id, ==, "more-warnings");
	g_assert_true(profile->warnings.items[100].lossy);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	dice = g_rand_new_with_seed(g_ascii_strtoull(g_getenv("MEMCALLER_SEED") ?: "1", NULL, 10));
	g_test_add_func("/model/rows", test_rows_add_up_by_key);
	g_test_add_func("/model/reset", test_rows_stay_put_through_a_reset);
	g_test_add_func("/model/explained", test_any_order_is_explained_alike);
	g_test_add_func("/model/fold", test_a_fold_is_a_walk);
	g_test_add_func("/model/timeline", test_the_timeline_loses_nothing);
	g_test_add_func("/model/warnings", test_a_loss_shows_past_the_last_warning);
	return g_test_run();
}

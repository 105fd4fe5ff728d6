// SPDX-License-Identifier: MIT
/*
 * Blocks nest, so the one that starts nearest below an address may end before it, while a larger
 * one covers it. They are filed by size class: in each, only a few can start near enough.
 */
#include "read/perf-data/join.h"

/* How far up a chain of forks a child looks for what it inherited. */
#define MOST_ANCESTORS 16

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

struct mc_join {
	const GArray *blocks;
	unsigned int next; /* the first that has not begun */
	GTree *begun;
	uint64_t classes; /* a bit for each in use */
};

static int size_class(const struct mc_block *block)
{
	return 63 - __builtin_clzll(block->size | 1);
}

static int by_place(const void *left, const void *right)
{
	const struct mc_block *a = left, *b = right;
	int order = ORDER(a->process->pid, b->process->pid);

	order = order ?: ORDER(size_class(a), size_class(b));
	order = order ?: ORDER(a->address, b->address);
	return order ?: ORDER(b->size, a->size);
}

struct mc_join *mc_join_new(const GArray *blocks)
{
	struct mc_join *join = g_new0(struct mc_join, 1);

	join->blocks = blocks;
	join->begun = g_tree_new(by_place);
	return join;
}

void mc_join_free(struct mc_join *join)
{
	g_tree_unref(join->begun);
	g_free(join);
}

static void advance(struct mc_join *join, uint64_t time_ns)
{
	for (; join->next < join->blocks->len; join->next++) {
		struct mc_block *block = &g_array_index(join->blocks, struct mc_block, join->next);

		if (block->start_ns > time_ns)
			break;
		if (block->end_ns <= time_ns)
			continue;
		g_tree_replace(join->begun, block, NULL);
		join->classes |= UINT64_C(1) << size_class(block);
	}
}

static const struct mc_block *block_before(struct mc_join *join, const struct mc_block *place)
{
	GTreeNode *node = g_tree_lower_bound(join->begun, place);

	node = node ? g_tree_node_previous(node) : g_tree_node_last(join->begun);
	return node ? g_tree_node_key(node) : NULL;
}

struct query {
	const struct mc_mapped_task *task;
	uint64_t address;
	uint64_t time_ns;
	uint64_t begun_by_ns;
};

static const struct mc_block *find_in_class(struct mc_join *join, const struct query *query,
					    int class)
{
	struct mc_process process = { .pid = query->task->task.pid };
	struct mc_block place = { .process = &process,
				  .address = query->address + 1,
				  .size = UINT64_MAX >> (63 - class) };
	const struct mc_block *block;

	while ((block = block_before(join, &place)) && block->process->pid == process.pid &&
	       size_class(block) == class && (query->address - block->address) >> class < 2) {
		/* An exec releases nothing in the trace, but ends what came before it. */
		if (block->end_ns <= query->time_ns || block->start_ns < query->task->task.began_ns)
			g_tree_remove(join->begun, block);
		else if (query->address - block->address < block->size &&
			 block->start_ns <= query->begun_by_ns)
			return block;
		place.address = block->address;
		place.size = block->size;
	}
	return NULL;
}

const struct mc_block *mc_join_find(struct mc_join *join, const struct mc_mapped_task *task,
				    uint64_t address, uint64_t time_ns)
{
	struct query query = { task, address, time_ns, time_ns };

	advance(join, time_ns);
	for (int depth = 0; query.task && depth <= MOST_ANCESTORS; depth++) {
		for (uint64_t classes = join->classes; classes; classes &= classes - 1) {
			const struct mc_block *block =
				find_in_class(join, &query, __builtin_ctzll(classes));

			if (block)
				return block;
		}
		query.begun_by_ns = query.task->task.began_ns;
		query.task = query.task->parent;
	}
	return NULL;
}

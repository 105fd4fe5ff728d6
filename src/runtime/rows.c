/* SPDX-License-Identifier: MIT */
#include "runtime/rows.h"

#include <errno.h>
#include <string.h>

#include "runtime/clock.h"
#include "runtime/sampling.h"

struct entry {
	struct mc_link link;
	uint32_t key; /* a row's tag, or the ref of the row that was released */
	void *record;
};

static void add_entry(struct mc_thread_ctx *ctx, struct mc_index *index, uint32_t hash,
		      uint32_t key, void *record)
{
	struct entry *entry = mc_pool_take(&ctx->pool, sizeof(*entry));

	if (!entry)
		return;
	entry->key = key;
	entry->record = record;
	mc_index_add(index, &ctx->pool, &entry->link, hash);
}

static uint32_t hash_walk(const struct mc_walk *walk, uint32_t tag)
{
	uint64_t hash = tag;

	for (unsigned int i = 0; i < walk->depth; i++)
		hash = (hash << 7 | hash >> 57) * 5 + walk->frames[i];
	return mc_mix(hash, walk->generation);
}

static bool has_stack(const struct mc_row_record *row, const struct mc_walk *walk)
{
	return row->fixed.depth == walk->depth && row->fixed.end == walk->end &&
	       row->fixed.generation == walk->generation &&
	       !memcmp(row->frames, walk->frames, walk->depth * sizeof(*walk->frames));
}

static struct mc_row_record *create_row(struct mc_thread_ctx *ctx, uint32_t tag, uint32_t hash)
{
	const struct mc_walk *walk = &ctx->walk;
	const char *scope = mc_scope_name(tag);
	size_t size =
		sizeof(struct mc_row_record) + walk->depth * sizeof(uintptr_t) + strlen(scope) + 1;
	struct mc_row_record *row = mc_record_begin(&ctx->writer, MC_RECORD_ROW, size);
	enum mc_op op = tag & MC_TAG_OP_MASK;

	if (!row)
		return NULL;
	row->fixed = (struct mc_row_key){
		.ctx = ctx->record ? mc_ref_of(ctx->record) : 0,
		.generation = walk->generation,
		.op = op,
		.depth = walk->depth,
		.end = walk->end,
		.estimated = mc_is_sampled(op),
	};
	for (unsigned int i = 0; i < walk->depth; i++)
		row->frames[i] = walk->frames[i];
	mc_copy_text((char *)&row->frames[walk->depth], scope, MC_SCOPE_BYTES);
	mc_record_publish(&ctx->writer, &row->header, size);

	add_entry(ctx, &ctx->rows, hash, tag, row);
	if (!(ctx->rows.count & (ctx->rows.count - 1)) && ctx->rows.count > 1)
		mc_thread_ctx_read_name(ctx);
	return row;
}

static struct mc_row_record *row_of_walk(struct mc_thread_ctx *ctx, uint32_t tag)
{
	uint32_t hash = hash_walk(&ctx->walk, tag);

	for (struct mc_link *link = mc_index_chain(&ctx->rows, hash); link; link = link->next) {
		struct entry *entry = mc_index_entry(link, struct entry);

		if (link->hash == hash && entry->key == tag && has_stack(entry->record, &ctx->walk))
			return entry->record;
	}
	return create_row(ctx, tag, hash);
}

static MC_NOINLINE struct mc_row_record *row_by_walking(struct mc_thread_ctx *ctx, uint32_t tag)
{
	int saved_errno = errno;
	struct mc_own_time own = mc_own_time_begin();
	struct mc_row_record *row;

	mc_thread_ctx_walk(ctx);
	row = row_of_walk(ctx, tag);
	if (row)
		mc_thread_ctx_remember(ctx, tag, row);
	mc_own_time_end(own);
	errno = saved_errno;
	return row;
}

struct mc_row_record *mc_row_find(struct mc_thread_ctx *ctx, enum mc_op op)
{
	uint32_t tag = mc_tag(op);
	struct mc_layout *layout = mc_layout_find(&ctx->layouts, ctx->frame.pc, ctx->frame.sp, tag);

	return layout ? layout->value : row_by_walking(ctx, tag);
}

static MC_COLD struct mc_live_counts *create_releases(struct mc_thread_ctx *ctx, uint32_t row,
						      uint32_t hash)
{
	int saved_errno = errno;
	struct mc_releases *releases;

	releases = mc_record_begin(&ctx->writer, MC_RECORD_RELEASES, sizeof(*releases));
	if (releases) {
		releases->fixed.row = row;
		mc_record_publish(&ctx->writer, &releases->header, sizeof(*releases));
		add_entry(ctx, &ctx->releases, hash, row, &releases->live);
	}
	errno = saved_errno;
	return releases ? &releases->live : NULL;
}

static struct mc_live_counts *find_releases(struct mc_thread_ctx *ctx, uint32_t row)
{
	uint32_t hash = mc_mix(0, row);

	for (struct mc_link *link = mc_index_chain(&ctx->releases, hash); link; link = link->next) {
		struct entry *entry = mc_index_entry(link, struct entry);

		if (entry->key == row)
			return entry->record;
	}
	return create_releases(ctx, row, hash);
}

struct mc_live_counts *mc_releases_of(struct mc_thread_ctx *ctx, uint32_t row)
{
	struct mc_recent_releases *recent = mc_recent_releases(ctx, row);
	struct mc_live_counts *live = find_releases(ctx, row);

	/* In this order, a longjmp from a signal handler leaves no row with another's counts. */
	recent->row = 0;
	mc_signal_barrier();
	recent->live = live;
	mc_signal_barrier();
	recent->row = live ? row : 0;
	return live;
}

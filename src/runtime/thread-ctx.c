/* SPDX-License-Identifier: MIT */
#include "runtime/thread-ctx.h"

#include <errno.h>
#include <sys/prctl.h>

#include "base/seccomp.h"
#include "runtime/modules.h"
#include "runtime/shm.h"

/* Past this many threads, a new one looks for the context of one that has gone. */
#define OWN_CONTEXTS 64
#define CONTEXTS_TO_TRY 8
#define MAX_NESTING 16
#define INTERRUPTIONS_PER_CHECK 64
/* A thread's layouts are forgotten, and learned again, when they grow past this. */
#define LAYOUT_BYTES ((size_t)(sizeof(long) < 8 ? 16 : 256) << 20)

void mc_thread_ctx_read_name(struct mc_thread_ctx *ctx)
{
	if (ctx->record && ctx->record->tid)
		mc_syscall(SYS_prctl, PR_GET_NAME, ctx->record->name);
}

static void announce(struct mc_thread_ctx *ctx)
{
	struct mc_thread_record *record;

	record = mc_record_begin(&ctx->writer, MC_RECORD_THREAD, sizeof(*record));
	if (!record)
		return;
	record->tid = ctx->tid;
	ctx->record = record;
	mc_thread_ctx_read_name(ctx);
	mc_record_publish(&ctx->writer, &record->header, sizeof(*record));
}

static struct mc_unwind_tables *find_tables(void *ctx, uintptr_t address)
{
	struct mc_loaded_module *module = mc_module_at(ctx, address);

	return module ? &module->tables : NULL;
}

static struct mc_thread_ctx *create_ctx(void)
{
	unsigned int depth = mc_process.settings.depth;
	size_t slots = MC_ROUND_UP(sizeof(struct mc_thread_ctx), MC_LINE);
	size_t frames = slots + MC_WALK_SLOTS(depth) * sizeof(struct mc_slot);
	size_t path = MC_ROUND_UP(frames + 2 * sizeof(uintptr_t) * depth, MC_LINE);
	size_t walker = MC_ROUND_UP(path + mc_path_size(depth), MC_LINE);
	char *memory = mc_map_private(walker + mc_walker_size());
	struct mc_thread_ctx *ctx = (struct mc_thread_ctx *)memory;

	if (!ctx)
		return NULL;
	ctx->walk.slots = (struct mc_slot *)(memory + slots);
	ctx->walk.frames = (uintptr_t *)(memory + frames);
	ctx->walk.max_depth = depth;
	ctx->stored.frames = ctx->walk.frames + depth;
	mc_path_init(&ctx->path, memory + path, depth);
	ctx->walker = mc_walker_init(memory + walker, find_tables, ctx);
	mc_layout_clear(&ctx->layouts);
	ctx->epoch = mc_load_acquire(mc_process.epoch);
	ctx->image_serial = mc_image.serial;
	ctx->tid = mc_thread_id();
	ctx->thread = ctx->writer.id = mc_fetch_add(&mc_image.threads.next_id, 1);
	if (ctx->writer.id == MC_FIRST_CONTEXT)
		ctx->writer = mc_image.threads.first_writer;
	ctx->definitions.id = ctx->writer.id;
	if (mc_shm)
		announce(ctx);
	return ctx;
}

static void recover(struct mc_thread_ctx *ctx)
{
	mc_fetch_add(&mc_image.record->abandoned_hooks, 1);
	if (ctx->held_lock) {
		mc_image_warn(MC_WARNING_BLOCK_MISSED);
		mc_replace(ctx->held_lock, ctx->thread, 0);
		ctx->held_lock = NULL;
	}
	ctx->epoch = 0;
	mc_thread_ctx_leave(ctx);
}

/*
 * Hooks run until a thread's very last instruction, after any destructor of ours. So ask the
 * kernel whether it has gone.
 */
static bool take_over(struct mc_thread_ctx *ctx, int32_t tid)
{
	int32_t former = mc_load_acquire(&ctx->tid);

	if (!mc_syscall(SYS_tgkill, mc_image.identity.pid, former, 0) || errno != ESRCH ||
	    !mc_replace(&ctx->tid, former, tid))
		return false;
	for (; ctx; ctx = ctx->nested) {
		if (mc_load_acquire(&ctx->frame.sp))
			recover(ctx);
		mc_store(&ctx->tid, tid);
		if (ctx->record)
			ctx->record->tid = 0;
	}
	return true;
}

static struct mc_thread_ctx *find_abandoned_ctx(void)
{
	struct mc_thread_ctx *ctx = mc_load_acquire(&mc_image.threads.cursor);
	int32_t tid = mc_thread_id();

	if (mc_load(&mc_image.threads.count) <= OWN_CONTEXTS)
		return NULL;
	for (int i = 0; i < CONTEXTS_TO_TRY; i++, ctx = ctx->next) {
		if (!ctx)
			ctx = mc_load_acquire(&mc_image.threads.first);
		/* Stay on it: it is the likeliest to be free, and warm, for the next thread. */
		if (take_over(ctx, tid)) {
			mc_store_release(&mc_image.threads.cursor, ctx);
			return ctx;
		}
	}
	mc_store_release(&mc_image.threads.cursor, ctx);
	return NULL;
}

static struct mc_thread_ctx *first_ctx(void)
{
	struct mc_thread_ctx *ctx = mc_self.ctx;

	if (ctx && ctx->image_serial == mc_image.serial)
		return ctx;
	ctx = find_abandoned_ctx();
	if (!ctx) {
		ctx = create_ctx();
		if (!ctx)
			return NULL;
		do
			ctx->next = mc_load(&mc_image.threads.first);
		while (!mc_replace(&mc_image.threads.first, ctx->next, ctx));
		mc_fetch_add(&mc_image.threads.count, 1);
	}
	return mc_self.ctx = ctx;
}

/* A signal handler that left by longjmp leaves the interrupted hook's context entered for good. */
static void recover_abandoned(struct mc_thread_ctx *ctx, struct mc_thread_ctx *entered)
{
	for (; ctx != entered; ctx = ctx->nested) {
		/* Its pc is 0 if the signal came as the context was being entered or left. */
		const struct mc_regs *frame = &ctx->frame;
		bool same_place = !frame->pc || frame->pc == entered->frame.pc;

		if ((same_place && frame->sp == entered->frame.sp) ||
		    mc_walk_find(entered->walker, &entered->frame, frame->pc, frame->sp) ==
			    MC_ANCESTOR_GONE)
			recover(ctx);
	}
}

static void catch_up(struct mc_thread_ctx *ctx)
{
	uint32_t epoch = mc_load_acquire(mc_process.epoch);

	if (ctx->epoch != epoch) {
		mc_layout_clear(&ctx->layouts);
		mc_walker_forget(ctx->walker);
		mc_path_forget(&ctx->path);
		ctx->epoch = epoch;
	}
}

static struct mc_thread_ctx *enter_free_ctx(uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	struct mc_thread_ctx *first = first_ctx(), *ctx = first;
	unsigned int nesting = 0;

	for (; ctx && ctx->frame.sp; ctx = ctx->nested) {
		if (++nesting == MAX_NESTING)
			return NULL;
		if (!ctx->nested && (ctx->nested = create_ctx()))
			ctx->nested->thread = first->thread;
	}
	if (!ctx)
		return NULL;

	mc_thread_ctx_mark_entered(ctx, pc, sp, fp);
	catch_up(ctx);
	if (nesting > 1 || (nesting && ctx->interruptions++ % INTERRUPTIONS_PER_CHECK == 0))
		recover_abandoned(first, ctx);
	return ctx;
}

/* Tasks that share one thread's TLS can own no context, so each call claims one for itself. */
static struct mc_thread_ctx *enter_common_ctx(uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	struct mc_thread_ctx *ctx = mc_load_acquire(&mc_image.threads.common);

	while (ctx && !mc_replace(&ctx->frame.sp, 0, sp))
		ctx = ctx->next;
	if (!ctx) {
		ctx = create_ctx();
		if (!ctx)
			return NULL;
		ctx->frame.sp = sp;
		do
			ctx->next = mc_load(&mc_image.threads.common);
		while (!mc_replace(&mc_image.threads.common, ctx->next, ctx));
	}
	mc_thread_ctx_mark_entered(ctx, pc, sp, fp);
	catch_up(ctx);
	return ctx;
}

void mc_thread_ctx_share_thread(void)
{
	mc_self.shared = true;
	mc_self.ctx = NULL;
}

struct mc_thread_ctx *mc_thread_ctx_enter_slowly(uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	int saved_errno = errno;
	struct mc_thread_ctx *ctx = NULL;

	mc_image_notice_fork();
	if (mc_load_acquire(mc_process.epoch))
		ctx = mc_self.shared ? enter_common_ctx(pc, sp, fp) : enter_free_ctx(pc, sp, fp);
	errno = saved_errno;
	return ctx;
}

static void log_cut(struct mc_thread_ctx *ctx, const struct mc_walk *walk)
{
	static const char *const causes[] = {
		[MEMCALLER_STACK_NO_RULE] = "its module has no unwind rule for it",
		[MEMCALLER_STACK_NO_MODULE] = "it is in no module",
		[MEMCALLER_STACK_UNREADABLE] = "its rule leads outside the stack",
	};
	const struct mc_loaded_module *module;
	uintptr_t last;

	if (!mc_log_path() || !walk->depth)
		return;
	last = walk->frames[walk->depth - 1] - 1;
	module = mc_module_at(ctx, last);
	mc_log("the stack from %p ends after %u frames, at %s+%#lx: %s", (void *)ctx->frame.pc,
	       walk->depth, module ? module->path : "",
	       (unsigned long)(last - (module ? module->identity.bias : 0)), causes[walk->end]);
}

void mc_thread_ctx_walk(struct mc_thread_ctx *ctx)
{
	mc_assert(ctx->frame.sp);
	if (ctx->layouts.pool.total > LAYOUT_BYTES)
		mc_layout_clear(&ctx->layouts);
	mc_walk_self(ctx->walker, &ctx->frame, &ctx->walk);
	if (ctx->walk.end > MEMCALLER_STACK_DEPTH_LIMIT)
		log_cut(ctx, &ctx->walk);
}

void mc_thread_ctx_remember(struct mc_thread_ctx *ctx, uint32_t tag, void *value)
{
	if (ctx->walk.provable && !mc_process.slow_walk)
		mc_layout_add(&ctx->layouts, &ctx->frame, tag, &ctx->walk, value);
}

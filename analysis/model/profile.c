// SPDX-License-Identifier: MIT
#include "model/profile.h"

#include <string.h>

#include "common/hash.h"

/* A report on a whole fleet must stay readable. */
#define MAX_WARNINGS 100

struct mc_interned {
	GStringChunk *strings;
	GHashTable *modules, *frames, *stacks, *threads, *rows;
	struct mc_stack *candidate; /* room to look a stack up in */
	uint32_t candidate_depth;
};

static guint hash_module(const void *key)
{
	const struct mc_module *module = key;

	return mc_hash_pointer(0, module->build_id ?: module->path);
}

static gboolean same_module(const void *left, const void *right)
{
	const struct mc_module *a = left, *b = right;

	if (a->build_id || b->build_id)
		return a->build_id == b->build_id;
	return a->path == b->path && a->file_size == b->file_size && a->kernel == b->kernel &&
	       a->file_mtime_ns == b->file_mtime_ns && a->machine == b->machine;
}

static void free_module(void *module)
{
	g_slist_free(((struct mc_module *)module)->other_paths);
	g_free(module);
}

static guint hash_frame(const void *key)
{
	const struct mc_frame *frame = key;
	uint64_t hash = mc_hash_pointer(mc_hash(frame->line, frame->offset), frame->module);

	return mc_hash_pointer(hash, frame->function);
}

static gboolean same_frame(const void *left, const void *right)
{
	const struct mc_frame *a = left, *b = right;

	return a->module == b->module && a->offset == b->offset && a->function == b->function &&
	       a->file == b->file && a->line == b->line && a->inlined == b->inlined;
}

static guint hash_stack(const void *key)
{
	return ((const struct mc_stack *)key)->hash;
}

static size_t stack_size(uint32_t depth)
{
	return sizeof(struct mc_stack) + depth * sizeof(void *);
}

static gboolean same_stack(const void *left, const void *right)
{
	const struct mc_stack *a = left, *b = right;

	return a->depth == b->depth && a->end == b->end &&
	       !memcmp(a->frames, b->frames, a->depth * sizeof(void *));
}

static guint hash_thread(const void *key)
{
	const struct mc_thread *thread = key;

	return mc_hash(mc_hash_pointer(0, thread->process), thread->tid);
}

static gboolean same_thread(const void *left, const void *right)
{
	const struct mc_thread *a = left, *b = right;

	return a->process == b->process && a->tid == b->tid && a->name == b->name;
}

/* A row, with what it is kept apart by. A row that isn't listed has no counts. */
struct filed_row {
	struct mc_row row;
	const void *apart;
	bool listed;
};

static guint hash_row(const void *key)
{
	const struct filed_row *filed = key;
	const struct mc_row *row = &filed->row;
	uint64_t hash = mc_hash_pointer(mc_hash_pointer(row->kind, row->stack), row->op);

	hash = mc_hash_pointer(mc_hash_pointer(hash, row->scope), row->owner);
	hash = mc_hash_pointer(hash, row->data_symbol);
	return mc_hash_pointer(mc_hash_pointer(hash, row->level), filed->apart);
}

static gboolean same_row(const void *left, const void *right)
{
	const struct mc_row *a = left, *b = right;

	return a->stack == b->stack && a->kind == b->kind && a->op == b->op &&
	       a->scope == b->scope && a->owner == b->owner && a->level == b->level &&
	       a->snoop == b->snoop && a->tlb == b->tlb && a->locked == b->locked &&
	       a->data_symbol == b->data_symbol && a->data_object == b->data_object &&
	       a->overflow == b->overflow && a->estimated == b->estimated &&
	       ((const struct filed_row *)left)->apart == ((const struct filed_row *)right)->apart;
}

static void free_row(void *row)
{
	mc_histogram_clear(&((struct mc_row *)row)->sizes);
	g_free(row);
}

struct mc_profile *mc_profile_new(unsigned int split)
{
	struct mc_profile *profile = g_new0(struct mc_profile, 1);
	struct mc_interned *interned = g_new0(struct mc_interned, 1);

	profile->rows = g_ptr_array_new();
	profile->modules = g_ptr_array_new_with_free_func(free_module);
	profile->frames = g_ptr_array_new_with_free_func(g_free);
	profile->stacks = g_ptr_array_new_with_free_func(g_free);
	profile->processes = g_ptr_array_new_with_free_func(g_free);
	profile->threads = g_ptr_array_new_with_free_func(g_free);
	profile->other_rows = g_ptr_array_new();
	profile->findings = g_array_new(false, true, sizeof(struct mc_finding));
	profile->blocks = g_array_new(false, true, sizeof(struct mc_block));
	profile->warnings = g_ptr_array_new();
	profile->complete = profile->exact = true;
	profile->split = split;
	profile->interned = interned;
	interned->strings = g_string_chunk_new(1 << 16);
	interned->modules = g_hash_table_new(hash_module, same_module);
	interned->frames = g_hash_table_new(hash_frame, same_frame);
	interned->stacks = g_hash_table_new(hash_stack, same_stack);
	interned->threads = g_hash_table_new(hash_thread, same_thread);
	interned->rows = g_hash_table_new_full(hash_row, same_row, free_row, NULL);
	return profile;
}

void mc_profile_free(struct mc_profile *profile)
{
	if (!profile)
		return;
	g_hash_table_unref(profile->interned->modules);
	g_hash_table_unref(profile->interned->frames);
	g_hash_table_unref(profile->interned->stacks);
	g_hash_table_unref(profile->interned->threads);
	g_hash_table_unref(profile->interned->rows);
	g_string_chunk_free(profile->interned->strings);
	g_free(profile->interned->candidate);
	g_free(profile->interned);
	g_ptr_array_unref(profile->rows);
	g_ptr_array_unref(profile->modules);
	g_ptr_array_unref(profile->frames);
	g_ptr_array_unref(profile->stacks);
	g_ptr_array_unref(profile->processes);
	g_ptr_array_unref(profile->threads);
	g_ptr_array_unref(profile->warnings);
	g_ptr_array_unref(profile->other_rows);
	g_array_unref(profile->findings);
	g_array_unref(profile->blocks);
	g_free(profile);
}

const char *mc_profile_string(struct mc_profile *profile, const char *text)
{
	return text && *text ? g_string_chunk_insert_const(profile->interned->strings, text) : NULL;
}

/* The caller has set the key's id to the length of the list. */
static void *intern(GHashTable *table, GPtrArray *list, const void *key, size_t size)
{
	void *found = g_hash_table_lookup(table, key);

	if (!found) {
		found = g_memdup2(key, size);
		g_hash_table_add(table, found);
		g_ptr_array_add(list, found);
	}
	return found;
}

const struct mc_module *mc_profile_module(struct mc_profile *profile, const struct mc_module *like)
{
	struct mc_module key = *like, *module;

	key.path = mc_profile_string(profile, like->path) ?: "[unknown]";
	key.build_id = mc_profile_string(profile, like->build_id);
	key.machine = mc_profile_string(profile, like->machine);
	key.other_paths = NULL;
	key.id = profile->modules->len;
	module = intern(profile->interned->modules, profile->modules, &key, sizeof(key));
	module->program |= key.program;
	module->own |= key.own;
	module->machine = module->machine ?: key.machine;
	if (key.path != module->path && g_slist_length(module->other_paths) < 32 &&
	    !g_slist_find(module->other_paths, key.path))
		module->other_paths = g_slist_append(module->other_paths, (void *)key.path);
	return module;
}

const struct mc_frame *mc_profile_frame(struct mc_profile *profile, const struct mc_frame *like)
{
	struct mc_frame key = *like;

	key.function = mc_profile_string(profile, like->function);
	key.file = mc_profile_string(profile, like->file);
	key.id = profile->frames->len;
	return intern(profile->interned->frames, profile->frames, &key, sizeof(key));
}

const struct mc_frame *mc_profile_kernel_frame(struct mc_profile *profile, const char *function,
					       uint64_t address)
{
	struct mc_module kernel = { .path = "[kernel]", .kernel = true };
	struct mc_frame frame = { .function = function, .offset = address };

	frame.module = mc_profile_module(profile, &kernel);
	return mc_profile_frame(profile, &frame);
}

const struct mc_thread *mc_profile_thread(struct mc_profile *profile, const struct mc_thread *like)
{
	struct mc_thread key = *like;

	key.name = mc_profile_string(profile, like->name);
	key.id = profile->threads->len;
	return intern(profile->interned->threads, profile->threads, &key, sizeof(key));
}

const struct mc_stack *mc_profile_stack(struct mc_profile *profile,
					const struct mc_frame *const *frames, uint32_t depth,
					enum memcaller_stack_end end)
{
	struct mc_interned *interned = profile->interned;
	uint64_t hash = end;

	if (!interned->candidate || depth > interned->candidate_depth) {
		interned->candidate = g_realloc(interned->candidate, stack_size(depth));
		interned->candidate_depth = depth;
	}
	for (uint32_t i = 0; i < depth; i++) {
		interned->candidate->frames[i] = frames[i];
		hash = mc_hash_pointer(hash, frames[i]);
	}
	interned->candidate->id = profile->stacks->len;
	interned->candidate->hash = hash;
	interned->candidate->depth = depth;
	interned->candidate->end = end;
	return intern(interned->stacks, profile->stacks, interned->candidate, stack_size(depth));
}

struct mc_process *mc_profile_add_process(struct mc_profile *profile)
{
	struct mc_process *process = g_new0(struct mc_process, 1);

	process->id = profile->processes->len;
	g_ptr_array_add(profile->processes, process);
	return process;
}

static const void *kept_apart_by(unsigned int split, const struct mc_row *row)
{
	if (split & MC_SPLIT_THREAD && row->thread)
		return row->thread;
	if (split & (MC_SPLIT_THREAD | MC_SPLIT_PROCESS) && row->process)
		return row->process;
	return split ? row->host : NULL;
}

struct mc_row *mc_profile_add_row(struct mc_profile *profile, const struct mc_row *more)
{
	struct filed_row key = { *more, kept_apart_by(profile->split, more), false };
	struct filed_row *filed = g_hash_table_lookup(profile->interned->rows, &key);
	struct mc_row *row;

	if (!filed) {
		filed = g_memdup2(&key, sizeof(key));
		filed->row.id = g_hash_table_size(profile->interned->rows);
		filed->row.sizes = (struct mc_histogram){ 0 };
		g_hash_table_add(profile->interned->rows, filed);
	}
	row = &filed->row;
	if (filed->listed) {
		row->host = row->host == more->host ? row->host : NULL;
		row->process = row->process == more->process ? row->process : NULL;
		row->thread = row->thread == more->thread ? row->thread : NULL;
		row->piled_bytes = mc_saturating_add(row->piled_bytes, more->piled_bytes);
		mc_metrics_add(row->metrics, more->metrics);
	} else {
		key.row.id = row->id;
		key.row.sizes = row->sizes;
		key.row.blame = key.row.caller = key.row.owner_caller = -1;
		*row = key.row;
		filed->listed = true;
		g_ptr_array_add(profile->rows, row);
	}
	mc_histogram_merge(&row->sizes, &more->sizes);
	return row;
}

static void reset_row(void *key, void *value G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
	struct filed_row *filed = key;

	memset(filed->row.metrics, 0, sizeof(filed->row.metrics));
	mc_histogram_clear(&filed->row.sizes);
	filed->listed = false;
}

void mc_profile_reset_rows(struct mc_profile *profile)
{
	g_hash_table_foreach(profile->interned->rows, reset_row, NULL);
	g_ptr_array_set_size(profile->rows, 0);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int order_strings(const char *a, const char *b)
{
	return a == b ? 0 : g_strcmp0(a, b);
}

static int order_modules(const struct mc_module *a, const struct mc_module *b)
{
	if (a == b || !a || !b)
		return ORDER(!!a, !!b);
	return order_strings(a->build_id, b->build_id) ?: order_strings(a->path, b->path);
}

static int order_stacks(const struct mc_stack *a, const struct mc_stack *b)
{
	if (a == b || !a || !b)
		return ORDER(!!a, !!b);
	for (uint32_t i = 0; i < MIN(a->depth, b->depth); i++) {
		const struct mc_frame *x = a->frames[i], *y = b->frames[i];
		int order;

		if (x == y)
			continue;
		order = order_modules(x->module, y->module) ?: ORDER(x->offset, y->offset);
		order = order ?: order_strings(x->function, y->function);
		if (order)
			return order;
	}
	return ORDER(a->depth, b->depth) ?: ORDER(a->end, b->end);
}

static int order_rows(const void *left, const void *right)
{
	const struct mc_row *a = *(struct mc_row *const *)left, *b = *(struct mc_row *const *)right;
	int order = ORDER(a->kind, b->kind);

	order = order ?: ORDER(b->metrics[MC_METRIC_BYTES], a->metrics[MC_METRIC_BYTES]);
	order = order ?: ORDER(b->metrics[MC_METRIC_CALLS], a->metrics[MC_METRIC_CALLS]);
	order = order ?: order_strings(a->op, b->op);
	order = order ?: order_stacks(a->stack, b->stack);
	order = order ?: order_strings(a->scope, b->scope);
	order = order ?: order_stacks(a->owner, b->owner);
	order = order ?: order_strings(a->level, b->level);
	order = order ?: order_strings(a->snoop, b->snoop);
	order = order ?: order_strings(a->tlb, b->tlb);
	order = order ?: order_strings(a->data_symbol, b->data_symbol);
	order = order ?: order_strings(a->data_object, b->data_object);
	order = order ?: ORDER(a->locked, b->locked);
	order = order ?: ORDER(a->estimated, b->estimated);
	order = order ?: ORDER(a->overflow, b->overflow);
	order = order ?: order_strings(a->host, b->host);
	if (!order && a->process && b->process)
		order = ORDER(a->process->pid, b->process->pid);
	if (!order && a->thread && b->thread)
		order = ORDER(a->thread->tid, b->thread->tid);
	return order ?: ORDER(a->id, b->id);
}

void mc_profile_sort_rows(struct mc_profile *profile)
{
	g_ptr_array_sort(profile->rows, order_rows);
}

void mc_profile_warn(struct mc_profile *profile, const char *format, ...)
{
	g_autofree char *text = NULL;
	const char *warning;
	va_list arguments;

	if (profile->warnings->len > MAX_WARNINGS)
		return;
	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	warning = mc_profile_string(profile, text);
	if (!warning || g_ptr_array_find(profile->warnings, warning, NULL))
		return;
	if (profile->warnings->len == MAX_WARNINGS)
		warning = "More warnings are left out. Report on fewer traces to see them.";
	g_ptr_array_add(profile->warnings, (void *)warning);
}

void *mc_side_table(const GPtrArray *items, size_t entry_size)
{
	return g_malloc0_n(items->len, entry_size);
}

/* SPDX-License-Identifier: MIT */
#include "record/samplers/private.h"

#include <unistd.h>

#include "common/hash.h"
#include "common/names.h"

/* The table of sites starts again at this size. */
#define MOST_SITES 65536

/* The most faults that take the stack which their instruction had on other memory. */
#define MOST_BORROWERS (4 * MC_SPARSE_STACK_PERIOD)

/* Threads' stacks are page-aligned, so these bits agree in threads that run the same calls. */
#define SP_BITS 0xfff

/* Faults that agree in all of this probably have the same stack. */
struct place {
	uint64_t ip;
	uintptr_t caller; /* 0 if unknown */
	const struct mc_perf_thread *thread;
	mc_stack_id owner;
	uint32_t generation; /* an ip means something else in a later library */
	uint16_t sp;
	uint8_t type;
};

struct fault {
	struct place place; /* with no owner yet */
	uint64_t time_ns;
	uint64_t address;
	uint64_t page_size;
	struct mc_walked walked;
	bool in_our_code;
	bool in_loader;
};

/* A record of the history. */
struct change {
	enum mc_history_type type;
	struct mc_region range; /* its value is the call's stack */
	uint32_t faults[MC_FAULT_TYPES];
	const struct mc_perf_thread *thread;
};

struct site {
	struct place place; /* the key */
	struct mc_walked latest;
	struct mc_sampled_counts waiting; /* for the site's first stack */
	uint64_t first_ns;
};

struct queue {
	GArray *items;
	unsigned int next;
};

struct mc_faults {
	struct queue faults;
	struct queue changes;
	GHashTable *sites;
	GPtrArray *waiting; /* borrowed from sites */
	GArray *row_stacks; /* for each of the image's rows, its stack in our tree, or 0 */
};

static unsigned int hash_place(const void *data)
{
	const struct place *place = data;
	uint64_t hash = mc_mix(mc_mix(place->generation, place->ip), place->caller);

	return mc_hash_pointer(mc_mix(hash, (uint64_t)place->owner << 16 | place->sp),
			       place->thread);
}

static gboolean same_place(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return a->ip == b->ip && a->caller == b->caller && a->sp == b->sp && a->owner == b->owner &&
	       a->thread == b->thread && a->generation == b->generation && a->type == b->type;
}

static struct mc_faults *faults_of(struct mc_sampled_process *process)
{
	if (!process->faults) {
		process->faults = g_new(struct mc_faults, 1);
		*process->faults = (struct mc_faults){
			.faults.items = g_array_new(FALSE, FALSE, sizeof(struct fault)),
			.changes.items = g_array_new(FALSE, FALSE, sizeof(struct change)),
			.sites = g_hash_table_new_full(hash_place, same_place, g_free, NULL),
			.waiting = g_ptr_array_new(),
			.row_stacks = g_array_new(FALSE, TRUE, sizeof(mc_stack_id)),
		};
	}
	return process->faults;
}

/* Whether a stack is the start of another, and ends only because its copy did. */
static bool was_cut_from(struct mc_sampled_process *process, mc_stack_id cut_id,
			 mc_stack_id whole_id)
{
	const struct mc_stacks *stacks = &process->rows.stacks;
	uintptr_t cut_frames[MEMCALLER_MAX_DEPTH], whole_frames[MEMCALLER_MAX_DEPTH];
	unsigned int depth;

	if (mc_stack_end(cut_id) != MEMCALLER_STACK_UNREADABLE || cut_id == whole_id)
		return false;
	depth = mc_stacks_get(stacks, cut_id, cut_frames).depth;
	return depth < mc_stacks_get(stacks, whole_id, whole_frames).depth &&
	       !memcmp(cut_frames, whole_frames, depth * sizeof(*cut_frames));
}

void mc_faults_add_stack(struct mc_sampled_thread *thread, const struct mc_perf_sample *sample,
			 struct mc_walked walked)
{
	bool same_fault =
		thread->fault_ip == sample->ip && thread->fault_address == sample->address;

	/* Two events may sample one fault, and one of them copies more of the stack. */
	if (same_fault &&
	    was_cut_from(mc_process_of(thread), walked.stack, thread->fault_stack.stack))
		return;
	thread->fault_stack = walked;
	thread->fault_ip = sample->ip;
	thread->fault_address = sample->address;
}

void mc_faults_add(struct mc_sampled_thread *thread, const struct mc_perf_sample *sample,
		   enum mc_fault_type type, struct mc_brief_walk brief)
{
	struct mc_sampled_process *process = mc_process_of(thread);
	const struct mc_sampled_module *code =
		mc_sampled_modules_find(&process->modules, sample->ip);
	struct fault fault = {
		.time_ns = sample->time_ns,
		.address = sample->address,
		.page_size = sample->page_size,
		.place = { .ip = sample->ip,
			   .caller = brief.caller,
			   .generation = process->modules.generation,
			   .sp = brief.sp & SP_BITS,
			   .type = type },
		.in_our_code = code && code->event.flags & MEMCALLER_MODULE_OWN,
		.in_loader = code && code->loader,
	};

	if (thread->fault_ip == sample->ip && thread->fault_address == sample->address)
		fault.walked = thread->fault_stack;
	thread->fault_stack = (struct mc_walked){ 0 };
	if (mc_sampled_modules_own(&process->modules, sample->address))
		return;
	fault.place.thread = mc_thread_label(thread);
	g_array_append_val(faults_of(process)->faults.items, fault);
}

static const struct mc_perf_thread *label_of(const struct mc_sampled_process *process, pid_t tid)
{
	struct mc_sampled_thread *thread = (void *)mc_perf_thread_in(&process->task, tid);

	if (thread)
		return mc_thread_label(thread);
	for (unsigned int i = process->labels->len; i--;) {
		const struct mc_perf_thread *label = process->labels->pdata[i];

		if (label->tid == tid)
			return label;
	}
	return NULL;
}

static mc_stack_id stack_of_row(struct mc_sampled_process *process, uint32_t row)
{
	const struct mc_rows *rows = &process->image->rows;
	GArray *known = faults_of(process)->row_stacks;
	uintptr_t frames[MEMCALLER_MAX_DEPTH];
	struct memcaller_stack stack;
	mc_stack_id *id;

	id = &g_array_index(g_array_set_size(known, MAX(known->len, row + 1)), mc_stack_id, row);
	if (*id || !row)
		return *id;
	stack = mc_stacks_get(&rows->stacks, mc_rows_definition(rows, row)->stack, frames);
	return *id = stack.depth ? mc_sampled_rows_stack(&process->rows, &stack) : 0;
}

void mc_faults_add_history(struct mc_sampled_process *process,
			   const struct mc_history_entry *record)
{
	bool is_block = record->type == MC_HISTORY_ALLOCATED || record->type == MC_HISTORY_FREED;
	uint64_t unit = is_block ? 1 : getpagesize();
	struct change change = {
		.type = record->type,
		.range = { record->address, (record->address + record->size + unit - 1) & -unit,
			   record->time_ns, GUINT_TO_POINTER(stack_of_row(process, record->row)) },
		.faults = { record->minor_faults, record->major_faults },
	};

	if (record->type == MC_HISTORY_IO_FAULTS)
		change.thread = label_of(process, record->tid);
	g_array_append_val(faults_of(process)->changes.items, change);
}

static void count(struct mc_sampled_process *process, const struct place *place,
		  struct mc_walked walked, const struct mc_sampled_counts *counts)
{
	struct mc_sampled_key key = {
		.kind = MEMCALLER_KIND_FAULT,
		.op = mc_fault_op(place->type),
		.thread = place->thread,
		.stack = walked.stack,
		.owner = place->owner,
		.overflow = walked.overflow,
	};

	if (!walked.ours)
		mc_sampled_rows_add(&process->rows, &key, counts);
}

static void count_waiting(struct mc_sampled_process *process, struct site *site,
			  struct mc_walked walked)
{
	count(process, &site->place, walked, &site->waiting);
	site->waiting = (struct mc_sampled_counts){ 0 };
}

static struct site *find_site(GHashTable *sites, const struct place *place)
{
	struct site *site = g_hash_table_lookup(sites, place);

	if (!site) {
		site = g_new0(struct site, 1);
		site->place = *place;
		g_hash_table_add(sites, site);
	}
	return site;
}

/* The site of the same code, on any memory and in any thread. */
static struct place instruction_of(const struct place *place)
{
	return (struct place){ .ip = place->ip,
			       .caller = place->caller,
			       .generation = place->generation,
			       .sp = place->sp,
			       .type = MC_FAULT_TYPES };
}

static bool has_stack(struct mc_walked walked)
{
	return walked.stack || walked.overflow;
}

static struct mc_walked likeliest_stack(struct mc_sampled_process *process, const struct site *site)
{
	struct place instruction = instruction_of(&site->place);
	const struct site *similar = g_hash_table_lookup(process->faults->sites, &instruction);
	struct mc_walked brief = { 0 };

	if (similar && site->waiting.calls <= MOST_BORROWERS)
		return similar->latest;
	brief.stack =
		mc_process_brief_stack(process, site->place.ip, site->place.caller, site->first_ns);
	return brief;
}

void mc_faults_flush(struct mc_sampled_process *process)
{
	GPtrArray *waiting = process->faults ? process->faults->waiting : NULL;

	while (waiting && waiting->len) {
		struct site *site = g_ptr_array_steal_index_fast(waiting, waiting->len - 1);

		if (site->waiting.calls)
			count_waiting(process, site, likeliest_stack(process, site));
	}
}

/* Returns false if the site got a longer stack instead: a sparse sample, whose copy is larger. */
static bool learn_stack(struct mc_sampled_process *process, struct site *site,
			struct mc_walked walked)
{
	struct place place = instruction_of(&site->place);
	struct site *instruction = find_site(process->faults->sites, &place);
	bool as_walked = !was_cut_from(process, walked.stack, instruction->latest.stack);

	if (as_walked)
		instruction->latest = walked;
	site->latest = instruction->latest;
	count_waiting(process, site, site->latest);
	return as_walked;
}

/* No line of the program is behind these, and each process would have dozens of rows of them. */
static void count_start_up(struct mc_sampled_process *process, const struct fault *fault)
{
	struct mc_sampled_counts counts = mc_fault_counts(fault->place.type, 1, fault->page_size);
	struct mc_sampled_key key = { .kind = MEMCALLER_KIND_FAULT,
				      .op = mc_fault_op(fault->place.type),
				      .thread = fault->place.thread,
				      .kernel_stack = MC_LOADING_LIBRARIES };

	mc_sampled_rows_add(&process->rows, &key, &counts);
}

/* An ancestor's stack is named again by the child's modules: its image has no others. */
static mc_stack_id owner_stack(struct mc_sampled_process *process, struct mc_owner owner)
{
	const struct mc_sampled_process *holder;
	mc_stack_id id = owner.region ? GPOINTER_TO_UINT(owner.region->value) : 0;
	uintptr_t frames[MEMCALLER_MAX_DEPTH];
	struct memcaller_stack stack;

	if (!id || owner.holder == &process->owners)
		return id;
	holder = (const void *)((const char *)owner.holder -
				offsetof(struct mc_sampled_process, owners));
	stack = mc_stacks_get(&holder->rows.stacks, id, frames);
	return mc_process_stack(process, &stack, owner.region->since_ns);
}

static void attribute(struct mc_sampled_process *process, const struct fault *fault)
{
	struct mc_faults *faults = process->faults;
	struct mc_owner owner = mc_owners_find(&process->owners, fault->address);
	struct mc_sampled_counts counts = mc_fault_counts(fault->place.type, 1, fault->page_size);
	struct place place = fault->place;
	struct site *site;

	/* Our code touches the program's blocks for the program, and anything else for itself. */
	if (owner.region ? owner.layer == MC_OWNER_MEMCALLER : fault->in_our_code)
		return;
	if (g_hash_table_size(faults->sites) >= MOST_SITES) {
		mc_faults_flush(process);
		g_hash_table_remove_all(faults->sites);
	}
	place.owner = owner_stack(process, owner);
	site = find_site(faults->sites, &place);
	counts.inferred = !has_stack(fault->walked) || !learn_stack(process, site, fault->walked);
	if (has_stack(site->latest)) {
		count(process, &place, site->latest, &counts);
		return;
	}
	if (!site->waiting.calls) {
		site->first_ns = fault->time_ns;
		g_ptr_array_add(faults->waiting, site);
	}
	mc_sampled_counts_add(&site->waiting, &counts);
}

static void count_io_faults(struct mc_sampled_process *process, const struct change *change)
{
	struct mc_owner buffer = mc_owners_find(&process->owners, change->range.start);
	struct place place = { .owner = owner_stack(process, buffer), .thread = change->thread };
	struct mc_walked call = { .stack = GPOINTER_TO_UINT(change->range.value) };

	for (place.type = 0; place.type < MC_FAULT_TYPES; place.type++) {
		struct mc_sampled_counts counts =
			mc_fault_counts(place.type, change->faults[place.type], 0);

		count(process, &place, call, &counts);
	}
}

static void play_history(struct mc_sampled_process *process, uint64_t until_ns)
{
	struct queue *queue = &process->faults->changes;

	for (; queue->next < queue->items->len; queue->next++) {
		const struct change *change =
			&g_array_index(queue->items, struct change, queue->next);

		if (change->range.since_ns > until_ns)
			break;
		if (change->type == MC_HISTORY_IO_FAULTS)
			count_io_faults(process, change);
		else
			mc_owners_play(&process->owners, change->type, &change->range);
	}
}

/* Waits until half is used, so that an item is moved once on average. */
static void drop_played(struct queue *queue)
{
	if (queue->next && queue->next >= queue->items->len / 2) {
		g_array_remove_range(queue->items, 0, queue->next);
		queue->next = 0;
	}
}

static void play(struct mc_sampled_process *process, uint64_t until_ns)
{
	struct queue *queue = &process->faults->faults;

	for (; queue->next < queue->items->len; queue->next++) {
		const struct fault *fault = &g_array_index(queue->items, struct fault, queue->next);

		if (fault->time_ns > until_ns)
			break;
		play_history(process, fault->time_ns);
		if (fault->in_loader && fault->time_ns < process->image_began_ns)
			count_start_up(process, fault);
		else
			attribute(process, fault);
	}
	play_history(process, until_ns);
	drop_played(queue);
	drop_played(&process->faults->changes);
}

void mc_faults_play(struct mc_sampled_process *process, uint64_t until_ns)
{
	if (!process->faults)
		return;
	/* What it inherited must be known first. */
	if (process->parent && process->parent->faults)
		play(process->parent, MIN(until_ns, process->task.began_ns));
	play(process, until_ns);
}

void mc_faults_finish(struct mc_sampled_process *process)
{
	struct mc_faults *faults = process->faults;

	if (!faults)
		return;
	mc_faults_play(process, UINT64_MAX);
	mc_faults_flush(process);
	g_array_unref(faults->faults.items);
	g_array_unref(faults->changes.items);
	g_hash_table_unref(faults->sites);
	g_ptr_array_unref(faults->waiting);
	g_array_unref(faults->row_stacks);
	g_clear_pointer(&process->faults, g_free);
}

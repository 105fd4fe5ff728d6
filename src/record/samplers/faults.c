/* SPDX-License-Identifier: MIT */
#include "record/samplers/faults.h"

#include <string.h>

#include "record/samplers/fault-cost.h"
#include "record/samplers/owners.h"
#include "common/reasons.h"

/* The tables of sites start again at this size. */
#define MOST_SITES 65536

#define MOST_BORROWERS (4 * MC_SPARSE_STACK_PERIOD)

/* Threads' stacks are page-aligned, so these bits agree in threads that run the same calls. */
#define SP_BITS 0xfff

struct fault {
	uint64_t time_ns;
	uint64_t address;
	uint64_t ip;
	uintptr_t caller;
	uint64_t page_size;
	const struct mc_thread_label *thread;
	struct mc_walked walked;
	uint32_t generation;
	uint16_t sp;
	uint8_t type;
	bool in_our_code;
	bool in_loader;
};

struct change {
	struct mc_history_entry record;
	mc_stack_id stack;
	const struct mc_thread_label *thread;
};

/* Its first member is the key. */
struct site {
	struct place {
		uint64_t ip;
		uintptr_t caller; /* 0 if unknown */
		mc_stack_id owner;
		const struct mc_thread_label *thread;
		uint32_t generation; /* an ip means something else in a later library */
		uint16_t sp;
		uint8_t type;
	} place;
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
	GHashTable *instructions; /* sites with no owner, thread or type */
	GPtrArray *waiting;	  /* borrowed from sites */
};

static unsigned int hash_place(const void *data)
{
	const struct place *place = data;

	return place->generation * 8191 + place->ip * 31 + place->caller * 7 + place->sp * 131 +
	       place->owner + ((uintptr_t)place->thread >> 2);
}

static gboolean same_place(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return a->ip == b->ip && a->caller == b->caller && a->sp == b->sp && a->owner == b->owner &&
	       a->thread == b->thread && a->generation == b->generation && a->type == b->type;
}

struct mc_faults *mc_faults_new(void)
{
	struct mc_faults *faults = g_new0(struct mc_faults, 1);

	faults->faults.items = g_array_new(FALSE, FALSE, sizeof(struct fault));
	faults->changes.items = g_array_new(FALSE, FALSE, sizeof(struct change));
	faults->sites = g_hash_table_new_full(hash_place, same_place, g_free, NULL);
	faults->instructions = g_hash_table_new_full(hash_place, same_place, g_free, NULL);
	faults->waiting = g_ptr_array_new();
	return faults;
}

void mc_faults_free(struct mc_faults *faults)
{
	g_array_unref(faults->faults.items);
	g_array_unref(faults->changes.items);
	g_hash_table_unref(faults->sites);
	g_hash_table_unref(faults->instructions);
	g_ptr_array_unref(faults->waiting);
	g_free(faults);
}

/* Whether a stack is the start of another, and ends only because its copy did. */
static bool was_cut_from(struct mc_sampled_process *process, mc_stack_id cut_id,
			 mc_stack_id whole_id)
{
	const struct mc_stacks *stacks = mc_sampled_rows_stacks(process->rows);
	uintptr_t cut_frames[MEMCALLER_MAX_DEPTH], whole_frames[MEMCALLER_MAX_DEPTH];
	unsigned int depth;

	if (mc_stack_end(cut_id) != MEMCALLER_STACK_UNREADABLE || cut_id == whole_id)
		return false;
	depth = mc_stacks_get(stacks, cut_id, cut_frames).depth;
	return depth < mc_stacks_get(stacks, whole_id, whole_frames).depth &&
	       !memcmp(cut_frames, whole_frames, depth * sizeof(*cut_frames));
}

void mc_faults_add_stack(struct mc_sampled_thread *thread, const struct mc_sample *sample,
			 struct mc_walked walked)
{
	bool same_fault =
		thread->fault_ip == sample->ip && thread->fault_address == sample->address;

	/* Two events may sample one fault, and one of them copies more of the stack. */
	if (same_fault && was_cut_from(thread->process, walked.stack, thread->fault_stack.stack))
		return;
	thread->fault_stack = walked;
	thread->fault_ip = sample->ip;
	thread->fault_address = sample->address;
}

void mc_faults_add(struct mc_sampled_thread *thread, const struct mc_sample *sample,
		   enum mc_fault_type type, struct mc_brief_walk brief)
{
	struct mc_sampled_process *process = thread->process;
	const struct mc_sampled_module *code =
		mc_sampled_modules_find(process->modules, sample->ip);
	struct fault fault = {
		.time_ns = sample->time_ns,
		.address = sample->address,
		.ip = sample->ip,
		.page_size = sample->page_size,
		.caller = brief.caller,
		.sp = brief.sp & SP_BITS,
		.generation = mc_sampled_modules_generation(process->modules),
		.type = type,
		.in_our_code = code && code->event.flags & MEMCALLER_MODULE_OWN,
		.in_loader = code && code->loader,
	};

	if (thread->fault_ip == sample->ip && thread->fault_address == sample->address)
		fault.walked = thread->fault_stack;
	thread->fault_stack = (struct mc_walked){ 0 };
	if (mc_sampled_modules_own(process->modules, sample->address))
		return;
	fault.thread = mc_thread_label(thread);
	g_array_append_val(process->faults->faults.items, fault);
}

static const struct mc_thread_label *label_of(const struct mc_sampled_process *process, pid_t tid)
{
	struct mc_sampled_thread *thread =
		g_hash_table_lookup(process->threads, GINT_TO_POINTER(tid));

	if (thread)
		return mc_thread_label(thread);
	for (unsigned int i = process->labels->len; i--;) {
		const struct mc_thread_label *label = process->labels->pdata[i];

		if (label->tid == tid)
			return label;
	}
	return NULL;
}

void mc_faults_add_history(struct mc_sampled_process *process,
			   const struct mc_history_entry *record)
{
	struct change change = { .record = *record };

	if (record->type != MC_HISTORY_FREED && record->type != MC_HISTORY_UNMAPPED)
		change.stack = mc_owners_row_stack(process, record->row);
	if (record->type == MC_HISTORY_IO_FAULTS)
		change.thread = label_of(process, record->tid);
	g_array_append_val(process->faults->changes.items, change);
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
		mc_sampled_rows_add(process->rows, &key, counts);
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

static struct place instruction_of(const struct place *place)
{
	return (struct place){ .ip = place->ip,
			       .caller = place->caller,
			       .generation = place->generation,
			       .sp = place->sp };
}

static bool has_stack(struct mc_walked walked)
{
	return walked.stack || walked.overflow;
}

/* A few faults take the stack that their instruction had on other memory. Many would be a guess. */
static struct mc_walked likeliest_stack(struct mc_sampled_process *process, const struct site *site)
{
	struct place instruction = instruction_of(&site->place);
	const struct site *similar =
		g_hash_table_lookup(process->faults->instructions, &instruction);
	struct mc_walked brief = { 0 };

	if (similar && site->waiting.calls <= MOST_BORROWERS)
		return similar->latest;
	brief.stack =
		mc_process_brief_stack(process, site->place.ip, site->place.caller, site->first_ns);
	return brief;
}

void mc_faults_flush(struct mc_sampled_process *process)
{
	GPtrArray *waiting = process->faults->waiting;

	for (unsigned int i = 0; i < waiting->len; i++) {
		struct site *site = waiting->pdata[i];

		if (site->waiting.calls)
			count_waiting(process, site, likeliest_stack(process, site));
	}
	g_ptr_array_set_size(waiting, 0);
}

static void wait_for_stack(struct mc_faults *faults, struct site *site, const struct fault *fault,
			   const struct mc_sampled_counts *counts)
{
	if (!site->waiting.calls) {
		site->first_ns = fault->time_ns;
		g_ptr_array_add(faults->waiting, site);
	}
	site->waiting.calls += counts->calls;
	site->waiting.inferred += counts->inferred;
	site->waiting.bytes += counts->bytes;
	site->waiting.time_ns += counts->time_ns;
}

/* Returns false if the site got a longer stack instead: a sparse sample, whose copy is larger. */
static bool learn_stack(struct mc_sampled_process *process, struct site *site,
			struct mc_walked walked)
{
	struct place place = instruction_of(&site->place);
	struct site *instruction = find_site(process->faults->instructions, &place);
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
	struct mc_sampled_counts counts = mc_fault_counts(fault->type, 1, fault->page_size);
	struct mc_sampled_key key = { .kind = MEMCALLER_KIND_FAULT,
				      .op = mc_fault_op(fault->type),
				      .thread = fault->thread,
				      .kernel_stack = MC_LOADING_LIBRARIES };

	mc_sampled_rows_add(process->rows, &key, &counts);
}

static void attribute(struct mc_sampled_process *process, const struct fault *fault)
{
	struct mc_faults *faults = process->faults;
	struct mc_owner owner = mc_sampled_owner(process, fault->address);
	struct mc_sampled_counts counts = mc_fault_counts(fault->type, 1, fault->page_size);
	struct place place = { .ip = fault->ip,
			       .caller = fault->caller,
			       .owner = owner.stack,
			       .thread = fault->thread,
			       .generation = fault->generation,
			       .sp = fault->sp,
			       .type = fault->type };
	struct site *site;

	/* Our code touches the program's blocks for the program, and anything else for itself. */
	if (owner.ours || (fault->in_our_code && !owner.known))
		return;
	if (g_hash_table_size(faults->sites) >= MOST_SITES) {
		mc_faults_flush(process);
		g_hash_table_remove_all(faults->sites);
		g_hash_table_remove_all(faults->instructions);
	}
	site = find_site(faults->sites, &place);
	counts.inferred = !has_stack(fault->walked) || !learn_stack(process, site, fault->walked);
	if (has_stack(site->latest))
		count(process, &place, site->latest, &counts);
	else
		wait_for_stack(faults, site, fault, &counts);
}

static void count_io_faults(struct mc_sampled_process *process, const struct change *change)
{
	const struct mc_history_entry *record = &change->record;
	const uint32_t faults[MC_FAULT_TYPES] = { record->minor_faults, record->major_faults };
	struct place place = { .owner = mc_sampled_owner(process, record->address).stack,
			       .thread = change->thread };

	for (place.type = 0; place.type < MC_FAULT_TYPES; place.type++) {
		struct mc_sampled_counts counts =
			mc_fault_counts(place.type, faults[place.type], 0);

		count(process, &place, (struct mc_walked){ .stack = change->stack }, &counts);
	}
}

static void play_history(struct mc_sampled_process *process, uint64_t until_ns)
{
	struct queue *queue = &process->faults->changes;

	for (; queue->next < queue->items->len; queue->next++) {
		const struct change *change =
			&g_array_index(queue->items, struct change, queue->next);

		if (change->record.time_ns > until_ns)
			break;
		if (change->record.type == MC_HISTORY_IO_FAULTS)
			count_io_faults(process, change);
		else
			mc_owners_apply(process->owners, &change->record, change->stack);
	}
}

/* Waits until half is used, so that an item is moved once on average. */
static bool drop_played(struct queue *queue)
{
	if (queue->next && queue->next >= queue->items->len / 2) {
		g_array_remove_range(queue->items, 0, queue->next);
		queue->next = 0;
	}
	return !queue->items->len;
}

static bool settle_alone(struct mc_sampled_process *process, uint64_t until_ns)
{
	struct queue *queue = &process->faults->faults;
	bool no_faults;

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
	no_faults = drop_played(queue);
	return drop_played(&process->faults->changes) && no_faults;
}

bool mc_faults_settle(struct mc_sampled_process *process, uint64_t until_ns)
{
	/* What it inherited must be known first. */
	if (process->parent)
		settle_alone(process->parent, MIN(until_ns, process->began_ns));
	return settle_alone(process, until_ns);
}

/* SPDX-License-Identifier: MIT */
#include "runtime/shm.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include "base/pool.h"
#include "base/seccomp.h"
#include "runtime/clock.h"

/* A multiple of every page size. */
#define OPENING_STEP ((size_t)4 << 20)

/* Of a limit on the address space, the shared memory keeps this fraction for rows to come. */
#define LIMIT_SHARE 16

uint32_t *mc_shm_writers;

static size_t mapped_bytes;
static uint32_t usable_chunks;
/* The rest stays PROT_NONE, or mlockall() would fill it with pages. */
static size_t open_bytes;

static size_t offset_of_chunk(uint32_t chunk)
{
	return mc_chunk_offset(mc_process.settings.chunk_count, chunk);
}

static bool open_up_to(size_t end)
{
	size_t open = mc_load_acquire(&open_bytes);

	if (end <= open || open >= mapped_bytes)
		return true;
	end = MC_ROUND_UP(end, OPENING_STEP);
	if (end > mapped_bytes)
		end = mapped_bytes;
	if (mc_syscall(SYS_mprotect, (char *)mc_shm + open, end - open, PROT_READ | PROT_WRITE))
		return false;
	while (open < end && !mc_replace(&open_bytes, open, end))
		open = mc_load_acquire(&open_bytes);
	return true;
}

static bool read_settings(const struct mc_shm *shm, size_t size)
{
	struct mc_settings *settings = &mc_process.settings;

	if (size < sizeof(*shm) || shm->magic != MC_SHM_MAGIC)
		return false;
	mc_copy_bytes(settings, &shm->settings, sizeof(*settings));
	return mc_checksum(0, settings, sizeof(*settings)) == shm->settings_check &&
	       settings->depth && settings->depth <= MEMCALLER_MAX_DEPTH &&
	       offset_of_chunk(settings->chunk_count) <= size;
}

bool mc_shm_attach(const char *id)
{
	int segment = strtol(id, NULL, 10);
	struct shmid_ds status;
	void *shm;

	if (shmctl(segment, IPC_STAT, &status))
		return false;
	shm = shmat(segment, NULL, 0);
	if (shm == (void *)-1)
		return false;
	if (!read_settings(shm, status.shm_segsz)) {
		shmdt(shm);
		return false;
	}

	mapped_bytes = status.shm_segsz;
	usable_chunks = mc_process.settings.chunk_count;
	open_bytes = MC_ROUND_UP(offset_of_chunk(1), OPENING_STEP);
	mc_syscall(SYS_madvise, shm, mapped_bytes, MADV_DONTDUMP);
	if (open_bytes < mapped_bytes)
		mc_syscall(SYS_mprotect, (char *)shm + open_bytes, mapped_bytes - open_bytes,
			   PROT_NONE);
	mc_shm = shm;
	mc_shm_fit_limit();
	return true;
}

void mc_shm_begin_image(void *(*map)(size_t size))
{
	size_t spans = offset_of_chunk(mc_process.settings.chunk_count) / MC_CHUNK_BYTES;

	mc_history_own(mc_shm, mapped_bytes);
	mc_shm_writers = map(spans * sizeof(*mc_shm_writers));
}

void mc_shm_fit_limit(void)
{
	size_t keep = mc_load_acquire(&open_bytes);
	uint64_t limit[2], spare_bytes;

	if (mc_syscall(SYS_prlimit64, 0, RLIMIT_AS, NULL, limit))
		return;
	spare_bytes = limit[0] / LIMIT_SHARE;
	if (keep >= mapped_bytes || spare_bytes + 2 * OPENING_STEP >= mapped_bytes - keep)
		return;
	keep += MC_ROUND_UP(spare_bytes + 1, OPENING_STEP);
	mc_store_release(&usable_chunks, (keep - offset_of_chunk(0)) / MC_CHUNK_BYTES);
	mc_syscall(SYS_munmap, (char *)mc_shm + keep, mapped_bytes - keep);
	mapped_bytes = keep;
}

void mc_shm_open_more(size_t size)
{
	open_up_to(mc_load_acquire(&open_bytes) + size);
}

struct mc_range mc_shm_range(void)
{
	return (struct mc_range){ (uintptr_t)mc_shm, mapped_bytes };
}

static void raise_to(uint32_t *word, uint32_t value)
{
	uint32_t seen;

	do
		seen = mc_load(word);
	while (seen < value && !mc_replace(word, seen, value));
}

static bool claim_chunk(struct mc_writer *writer)
{
	uint32_t first = mc_load(&mc_shm->search_from), end = mc_load_acquire(&usable_chunks);

	for (uint32_t chunk = first; chunk < end && mc_shm_writers; chunk++) {
		struct mc_chunk *entry = &mc_shm->chunks[chunk];
		uint32_t *owner = &mc_shm_writers[offset_of_chunk(chunk) / MC_CHUNK_BYTES];

		if (mc_load(&entry->claimed))
			continue;
		if (!open_up_to(offset_of_chunk(chunk + 1)))
			return false;
		if (!mc_replace(&entry->claimed, 0, 1))
			continue;
		mc_replace(&mc_shm->search_from, first, chunk + 1);
		raise_to(&mc_shm->chunks_touched, chunk + 1);
		entry->image = mc_image.id;
		if (writer->chunk && !*owner)
			mc_prefault((char *)mc_shm + offset_of_chunk(chunk), MC_CHUNK_BYTES);
		*owner = writer->id;
		writer->room = 0;
		mc_signal_barrier();
		writer->chunk = chunk;
		mc_signal_barrier();
		writer->room = MC_CHUNK_BYTES;
		return true;
	}
	if (first < end)
		mc_replace(&mc_shm->search_from, first, end);
	return false;
}

void *mc_record_begin(struct mc_writer *writer, enum mc_record_type type, size_t size)
{
	struct mc_record *record;

	size = MC_ROUND_UP(size, MC_LINE);
	if (size > writer->room) {
		uint32_t earlier = writer->chunk;

		if (!claim_chunk(writer)) {
			mc_image_warn(MC_WARNING_SHM_FULL);
			return NULL;
		}
		/* Chunk 0 stands for none, and is never handed back. */
		if (type == MC_RECORD_ROW && earlier)
			mc_store_release(&mc_shm->chunks[earlier].claimed, MC_CHUNK_DONE);
	}
	record = (void *)((char *)mc_shm + offset_of_chunk(writer->chunk + 1) - writer->room);
	mc_clear_words(record, size);
	record->type = type;
	record->lines = size / MC_LINE;
	return record;
}

void mc_record_publish(struct mc_writer *writer, struct mc_record *record, size_t size)
{
	size = MC_ROUND_UP(size, MC_LINE);
	mc_assert(size <= writer->room);
	mc_assert((char *)record ==
		  (char *)mc_shm + offset_of_chunk(writer->chunk + 1) - writer->room);
	mc_assert(mc_writer_owns(writer, mc_ref_of(record)));
	record->check = mc_record_check(record, size, mc_image.id);
	writer->room -= size;
	mc_store_release(&mc_shm->chunks[writer->chunk].used, MC_CHUNK_BYTES - writer->room);
}

static void add_to(struct mc_shared_sum *sum, uint64_t value)
{
	uint32_t low = value, carry = mc_fetch_add(&sum->low, low) + low < low;

	if (carry || value >> 32)
		mc_fetch_add(&sum->high, (uint32_t)(value >> 32) + carry);
}

void mc_shm_overflow(enum mc_op op, uint64_t calls, uint64_t bytes)
{
	if (!mc_shm)
		return;
	add_to(&mc_shm->overflow[op].calls, calls);
	add_to(&mc_shm->overflow[op].bytes, bytes);
}

static void spoil(uint32_t *sequence)
{
	mc_store(sequence, 0);
	__atomic_thread_fence(__ATOMIC_RELEASE);
}

void mc_history_add(const struct mc_history_entry *entry)
{
	uint32_t position = mc_fetch_add(&mc_shm->history_head, 1);
	struct mc_history_entry *slot = &mc_shm->history[position % MC_HISTORY_ENTRIES];

	spoil(&slot->sequence);
	slot->type = entry->type;
	slot->image = mc_image.id;
	slot->time_ns = entry->time_ns;
	slot->address = entry->address;
	slot->size = entry->size;
	slot->row = entry->row;
	slot->tid = mc_thread_id();
	slot->minor_faults = entry->minor_faults;
	slot->major_faults = entry->major_faults;
	mc_store_release(&slot->sequence, position + 1);
}

void mc_history_own(const void *address, size_t size)
{
	if (mc_history_wanted())
		mc_history_add(&(struct mc_history_entry){ .type = MC_HISTORY_OWN,
							   .time_ns = mc_now(),
							   .address = (uintptr_t)address,
							   .size = size });
}

/* A fault costs three times as much when it is taken, and sampled, as when it is asked for. */
void mc_prefault(void *start, size_t size)
{
	struct mc_history_entry own = { .type = MC_HISTORY_OWN,
					.address = (uintptr_t)start,
					.size = size };
	uintptr_t first = (uintptr_t)start & -getauxval(AT_PAGESZ);
	struct rusage before, after;

	/* The samplers must be told, or rusage would seem to have faults that they missed. */
	if (!mc_tracks(MEMCALLER_KIND_FAULT) || !mc_may_call(SYS_getrusage, RUSAGE_THREAD) ||
	    getrusage(RUSAGE_THREAD, &before))
		return;
	mc_syscall(SYS_madvise, first, own.address + size - first, MADV_POPULATE_WRITE);
	getrusage(RUSAGE_THREAD, &after);
	own.time_ns = mc_now();
	own.minor_faults = after.ru_minflt - before.ru_minflt;
	mc_history_add(&own);
}

void mc_exec_add(int32_t pid, uint32_t flags, uint64_t time_ns, const char *path)
{
	uint32_t position = mc_fetch_add(&mc_shm->exec_head, 1);
	struct mc_exec_entry *slot = &mc_shm->execs[position % MC_EXEC_ENTRIES];

	spoil(&slot->sequence);
	slot->flags = flags;
	slot->time_ns = time_ns;
	slot->pid_namespace = mc_image.identity.pid_namespace;
	slot->pid = pid;
	mc_copy_text(slot->path, path, sizeof(slot->path));
	mc_store_release(&slot->sequence, position + 1);
}

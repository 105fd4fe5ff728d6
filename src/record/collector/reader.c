/* SPDX-License-Identifier: MIT */
#include "record/collector/reader.h"

#include <sched.h>
#include <string.h>

#define TORN_READ_ATTEMPTS 1000
/* A ring entry that stays unfinished for this many reads has a writer that was killed. */
#define MAX_STALLS 10

struct chunk_state {
	struct mc_recorded_image *image;
	uint32_t read;
	bool damaged;
};

static void free_module(void *data)
{
	struct memcaller_module *module = data;

	g_free((void *)module->path);
	g_free((void *)module->build_id);
	g_free(module);
}

static void free_image(void *data)
{
	struct mc_recorded_image *image = data;

	g_ptr_array_unref(image->image.modules);
	g_array_unref(image->chunks);
	g_array_unref(image->rows);
	g_array_unref(image->releases);
	g_hash_table_unref(image->row_indexes);
	g_hash_table_unref(image->contexts);
	g_free(image->path);
	g_free(image);
}

struct mc_recorded_image *mc_shm_reader_image(struct mc_shm_reader *reader, uint64_t id)
{
	struct mc_recorded_image *image = g_hash_table_lookup(reader->images, &id);

	if (image)
		return image;
	image = g_new0(struct mc_recorded_image, 1);
	image->image.id = id;
	image->image.modules = g_ptr_array_new_with_free_func(free_module);
	image->reader = reader;
	image->chunks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	image->rows = g_array_new(FALSE, FALSE, sizeof(struct mc_row_state));
	image->releases = g_array_new(FALSE, FALSE, sizeof(struct mc_releases_state));
	image->row_indexes = g_hash_table_new(NULL, NULL);
	image->contexts = g_hash_table_new(NULL, NULL);
	g_hash_table_insert(reader->images, &image->image.id, image);
	return image;
}

struct mc_shm_reader *mc_shm_reader_attach(void *memory, size_t size,
					   const struct mc_settings *settings)
{
	struct mc_shm_reader *reader = g_new0(struct mc_shm_reader, 1);
	uint32_t count = size / MC_CHUNK_BYTES;

	while (count && mc_chunk_offset(count, count) > size)
		count--;
	reader->shm = memory;
	memcpy(&reader->settings, settings, sizeof(*settings));
	reader->settings.chunk_count = count;
	reader->chunks = g_array_new(FALSE, TRUE, sizeof(struct chunk_state));
	reader->images = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_image);
	reader->new_images = g_ptr_array_new();

	reader->shm->magic = MC_SHM_MAGIC;
	memcpy(&reader->shm->settings, &reader->settings, sizeof(*settings));
	reader->shm->settings_check = mc_checksum(0, &reader->settings, sizeof(*settings));
	return reader;
}

void mc_shm_reader_detach(struct mc_shm_reader *reader)
{
	g_array_unref(reader->chunks);
	g_hash_table_unref(reader->images);
	g_ptr_array_unref(reader->new_images);
	g_free(reader);
}

void mc_image_add_module(struct mc_image *image, const struct memcaller_module *module)
{
	struct memcaller_module *copy = g_memdup2(module, sizeof(*module));

	copy->image = image->id;
	copy->path = g_strdup(module->path);
	copy->build_id = g_memdup2(module->build_id, module->build_id_size);
	g_ptr_array_add(image->modules, copy);
}

static bool text_ends_within(const struct mc_shm_reader *reader, const char *text, size_t size)
{
	size_t offset = text - reader->copy.bytes;

	return offset < size && memchr(text, '\0', size - offset);
}

static bool row_is_whole(const struct mc_shm_reader *reader, size_t size)
{
	const struct mc_row_record *row = &reader->copy.row;

	return size > sizeof(*row) && row->fixed.op < MC_OP_COUNT &&
	       row->fixed.depth <= MEMCALLER_MAX_DEPTH &&
	       row->fixed.end <= MEMCALLER_STACK_UNREADABLE &&
	       text_ends_within(reader, (const char *)&row->frames[row->fixed.depth], size);
}

static bool copy_is_whole(const struct mc_shm_reader *reader, size_t size, uint64_t image)
{
	const struct mc_module_record *module = &reader->copy.module;

	if (mc_record_check(&reader->copy.header, size, image) != reader->copy.header.check)
		return false;
	switch (reader->copy.header.type) {
	case MC_RECORD_PROCESS:
		return text_ends_within(reader, reader->copy.process.path, size) &&
		       reader->copy.process.fixed.pid > 0;
	case MC_RECORD_MODULE:
		return text_ends_within(reader, module->path, size) &&
		       module->fixed.build_id_size <= MC_BUILD_ID_BYTES;
	case MC_RECORD_ROW:
		return row_is_whole(reader, size);
	case MC_RECORD_THREAD:
	case MC_RECORD_RELEASES:
		return true;
	default:
		return false;
	}
}

static void take_process(struct mc_shm_reader *reader, struct mc_recorded_image *image,
			 uint32_t ref)
{
	if (image->process)
		return;
	image->process = ref;
	image->identity = reader->copy.process.fixed;
	image->path = g_strdup(reader->copy.process.path);
	image->image.pid = image->identity.pid;
	image->image.start_ns = image->identity.start_ns;
	g_ptr_array_add(reader->new_images, image);
}

static void take_record(struct mc_shm_reader *reader, struct mc_recorded_image *image, uint32_t ref,
			size_t size)
{
	struct mc_releases_state releases = { .ref = ref };
	struct mc_row_state row = { .ref = ref, .size = size };
	struct memcaller_module module;

	switch (reader->copy.header.type) {
	case MC_RECORD_PROCESS:
		take_process(reader, image, ref);
		break;
	case MC_RECORD_THREAD:
		g_hash_table_add(image->contexts, GUINT_TO_POINTER(ref));
		break;
	case MC_RECORD_MODULE:
		module = mc_module_payload(&reader->copy.module.fixed, reader->copy.module.path);
		mc_image_add_module(&image->image, &module);
		break;
	case MC_RECORD_ROW:
		g_array_append_val(image->rows, row);
		g_hash_table_insert(image->row_indexes, GUINT_TO_POINTER(ref),
				    GUINT_TO_POINTER(image->rows->len));
		break;
	default:
		releases.row = reader->copy.releases.fixed.row;
		g_array_append_val(image->releases, releases);
	}
}

static bool read_records(struct mc_shm_reader *reader, uint32_t chunk, struct chunk_state *state,
			 uint32_t used)
{
	size_t start = mc_chunk_offset(reader->settings.chunk_count, chunk);

	if (used > MC_CHUNK_BYTES || used < state->read || used % MC_LINE)
		return false;
	while (state->read < used) {
		uint32_t ref = (start + state->read) / MC_LINE;
		const struct mc_record *record = mc_shm_reader_record(reader, ref);
		size_t size = (size_t)mc_load(&record->lines) * MC_LINE;

		if (!size || size > used - state->read)
			return false;
		memcpy(&reader->copy, record, size);
		if (!copy_is_whole(reader, size, state->image->image.id))
			return false;
		take_record(reader, state->image, ref, size);
		state->read += size;
	}
	return true;
}

static void scan_chunk(struct mc_shm_reader *reader, uint32_t chunk)
{
	struct chunk_state *state = &g_array_index(reader->chunks, struct chunk_state, chunk);
	const struct mc_chunk *entry = &reader->shm->chunks[chunk];
	uint32_t used = mc_load_acquire(&entry->used);

	if (used == state->read || state->damaged)
		return;
	if (!state->image) {
		state->image = mc_shm_reader_image(reader, entry->image);
		g_array_append_val(state->image->chunks, chunk);
	}
	if (!read_records(reader, chunk, state, used))
		reader->damaged = state->damaged = true;
}

void mc_shm_reader_scan(struct mc_shm_reader *reader)
{
	struct mc_shm *shm = reader->shm;
	uint32_t touched = mc_load_acquire(&shm->chunks_touched), first_free;

	if (shm->magic != MC_SHM_MAGIC || touched > reader->settings.chunk_count ||
	    touched < reader->chunks->len ||
	    memcmp(&shm->settings, &reader->settings, offsetof(struct mc_settings, patch_libc)) !=
		    0) {
		reader->damaged = true;
		touched = reader->settings.chunk_count;
	}
	if (touched > reader->chunks->len)
		g_array_set_size(reader->chunks, touched);

	first_free = reader->chunks->len;
	for (uint32_t chunk = 0; chunk < reader->chunks->len; chunk++) {
		scan_chunk(reader, chunk);
		if (chunk < first_free && !mc_load(&shm->chunks[chunk].claimed))
			first_free = chunk;
	}
	if (first_free < reader->chunks->len)
		mc_store(&shm->search_from, first_free);
}

void mc_shm_reader_release(struct mc_shm_reader *reader, struct mc_recorded_image *image)
{
	for (guint i = 0; i < image->chunks->len; i++) {
		uint32_t chunk = g_array_index(image->chunks, uint32_t, i);
		struct chunk_state *state =
			&g_array_index(reader->chunks, struct chunk_state, chunk);
		struct mc_chunk *entry = &reader->shm->chunks[chunk];

		/* A damaged entry may have named the wrong image, so its owner could be alive. */
		*state = (struct chunk_state){ .damaged = state->damaged };
		if (state->damaged)
			continue;
		mc_store(&entry->used, 0);
		mc_store_release(&entry->claimed, 0);
	}
	g_hash_table_remove(reader->images, &image->image.id);
}

void mc_shm_reader_copy_counters(void *copy, const void *counters, size_t size,
				 const uint32_t *sequence)
{
	for (int attempt = 0; attempt < TORN_READ_ATTEMPTS; attempt++) {
		uint32_t before = mc_load_acquire(sequence);

		for (size_t i = 0; i < size / sizeof(long); i++) {
			long word = mc_load((const long *)counters + i);

			memcpy((long *)copy + i, &word, sizeof(word));
		}
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (!(before & 1) && before == mc_load(sequence))
			return;
		/* Only a 32-bit CPU tears a counter; elsewhere an odd sequence is damage. */
		if (sizeof(long) == sizeof(uint64_t))
			return;
		sched_yield();
	}
}

const struct mc_row_record *mc_shm_reader_row(struct mc_recorded_image *image,
					      struct mc_row_state *state)
{
	struct mc_shm_reader *reader = image->reader;
	const struct mc_row_record *row = mc_shm_reader_record(reader, state->ref);
	size_t fixed = offsetof(struct mc_row_record, fixed);

	mc_shm_reader_copy_counters(&reader->copy, row, fixed, &row->live.sequence);
	memcpy(reader->copy.bytes + fixed, &row->fixed, state->size - fixed);
	if (reader->copy.header.type == MC_RECORD_ROW &&
	    copy_is_whole(reader, state->size, image->image.id))
		return &reader->copy.row;
	reader->damaged = state->damaged = true;
	return NULL;
}

bool mc_image_row_stack(struct mc_image *public, uint64_t ref, struct memcaller_stack *stack)
{
	struct mc_recorded_image *image = (struct mc_recorded_image *)public;
	guint index = GPOINTER_TO_UINT(
		g_hash_table_lookup(image->row_indexes, GUINT_TO_POINTER((uint32_t)ref)));
	const struct mc_row_record *row = NULL;

	if (index && ref <= UINT32_MAX)
		row = mc_shm_reader_row(
			image, &g_array_index(image->rows, struct mc_row_state, index - 1));
	if (row)
		*stack = (struct memcaller_stack){ row->frames, row->fixed.generation,
						   row->fixed.depth, row->fixed.end };
	return row;
}

struct ring {
	const void *entries; /* each begins with its sequence */
	size_t entry_size;
	uint32_t capacity;
};

static bool next_entry(struct ring ring, struct mc_ring_cursor *cursor, uint32_t head, bool final,
		       void *copy, uint64_t *lost)
{
	if (head - cursor->position > ring.capacity) {
		*lost += head - cursor->position - ring.capacity;
		cursor->position = head - ring.capacity;
	}
	for (; cursor->position != head; cursor->position++, cursor->stalls = 0) {
		const void *entry = (const char *)ring.entries +
				    cursor->position % ring.capacity * ring.entry_size;
		uint32_t wanted = cursor->position + 1, seen = mc_load_acquire((uint32_t *)entry);

		memcpy(copy, entry, ring.entry_size);
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (seen == wanted && mc_load((uint32_t *)entry) == wanted) {
			cursor->position++;
			cursor->stalls = 0;
			return true;
		}
		if (seen && (int32_t)(seen - wanted) >= 0)
			++*lost;
		else if (!final && cursor->stalls++ < MAX_STALLS)
			break;
	}
	return false;
}

bool mc_shm_reader_next_history(struct mc_shm_reader *reader, uint32_t head, bool final,
				struct mc_history_entry *entry, uint64_t *lost)
{
	struct ring ring = { reader->shm->history, sizeof(*entry), MC_HISTORY_ENTRIES };

	while (next_entry(ring, &reader->history, head, final, entry, lost)) {
		if (entry->type < MC_HISTORY_LOST)
			return true;
		reader->damaged = true;
	}
	return false;
}

bool mc_shm_reader_next_exec(struct mc_shm_reader *reader, uint32_t head, bool final,
			     struct mc_exec_entry *entry, uint64_t *lost)
{
	struct ring ring = { reader->shm->execs, sizeof(*entry), MC_EXEC_ENTRIES };

	while (next_entry(ring, &reader->execs, head, final, entry, lost)) {
		entry->path[sizeof(entry->path) - 1] = '\0';
		if (entry->pid >= 0)
			return true;
		reader->damaged = true;
	}
	return false;
}

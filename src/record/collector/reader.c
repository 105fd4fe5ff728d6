/* SPDX-License-Identifier: MIT */
#include "record/collector/reader.h"

#include <sched.h>
#include <string.h>

#define TORN_READ_ATTEMPTS 1000
/* A ring entry that stays unfinished for this many reads has a writer that was killed. */
#define MAX_STALLS 10

struct chunk_state {
	struct mc_image *image;
	uint32_t read;
	bool damaged;
	bool lasting; /* it has records that the program goes on changing */
	/* The stack of its latest row, which the next one builds on. */
	uint32_t node, depth, generation;
	uint32_t *rows; /* for each line, the index plus 1 of the row that starts there */
};

static struct chunk_state *chunk_at(const struct mc_shm_reader *reader, uint32_t chunk)
{
	return &g_array_index(reader->chunks, struct chunk_state, chunk);
}

static void clear_chunk(void *data)
{
	g_free(((struct chunk_state *)data)->rows);
}

struct mc_image *mc_shm_reader_image(struct mc_shm_reader *reader, uint64_t id)
{
	struct mc_image *image = g_hash_table_lookup(reader->images, &id);

	if (!image) {
		image = mc_image_create(id);
		g_hash_table_insert(reader->images, &image->id, image);
	}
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
	g_array_set_clear_func(reader->chunks, clear_chunk);
	reader->images = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
					       (GDestroyNotify)mc_image_destroy);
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

static bool text_ends_within(const struct mc_shm_reader *reader, const char *text, size_t size)
{
	size_t offset = text - reader->copy.bytes;

	return offset < size && memchr(text, '\0', size - offset);
}

static bool take_process(struct mc_shm_reader *reader, struct mc_image *image, uint32_t ref,
			 size_t size)
{
	const struct mc_process_record *record = &reader->copy.process;

	if (!text_ends_within(reader, record->path, size) || record->fixed.pid <= 0)
		return false;
	if (!image->process) {
		image->process = ref;
		image->identity = record->fixed;
		image->path = g_strdup(record->path);
		g_ptr_array_add(reader->new_images, image);
	}
	return true;
}

static bool take_module(struct mc_shm_reader *reader, struct mc_image *image, size_t size)
{
	const struct mc_module_record *record = &reader->copy.module;
	struct memcaller_module module = mc_module_payload(&record->fixed, record->path);

	if (!text_ends_within(reader, record->path, size) ||
	    record->fixed.build_id_size > MC_BUILD_ID_BYTES)
		return false;
	mc_image_add_module(image, &module);
	return true;
}

/* A scan may meet a thread's rows before its record. */
static uint32_t thread_index(struct mc_image *image, uint32_t ref)
{
	guint index =
		GPOINTER_TO_UINT(g_hash_table_lookup(image->thread_indexes, GUINT_TO_POINTER(ref)));
	struct mc_counted_thread thread = { .ref = ref };

	if (!index) {
		index = g_array_append_val(image->threads, thread)->len;
		g_hash_table_insert(image->thread_indexes, GUINT_TO_POINTER(ref),
				    GUINT_TO_POINTER(index));
	}
	return index - 1;
}

static bool take_stack(struct chunk_state *chunk, const struct mc_row_record *record)
{
	const struct mc_row_key *key = &record->fixed;
	struct mc_stacks *stacks = &chunk->image->rows.stacks;

	if (key->shared > chunk->depth || key->shared + key->count > MEMCALLER_MAX_DEPTH ||
	    (key->shared && key->generation != chunk->generation) ||
	    key->end > MEMCALLER_STACK_UNREADABLE)
		return false;
	for (; chunk->depth > key->shared; chunk->depth--)
		chunk->node = stacks->tree.nodes[chunk->node].parent;
	for (unsigned int i = 0; i < key->count; i++, chunk->depth++) {
		chunk->node =
			mc_stacks_add(stacks, chunk->node, record->frames[i], key->generation);
		if (!chunk->node)
			return false;
	}
	chunk->generation = key->generation;
	return true;
}

/* Out of range if the ref is before the chunks. */
static uint32_t chunk_of(const struct mc_shm_reader *reader, uint32_t ref)
{
	return ref / MC_CHUNK_LINES -
	       mc_chunk_offset(reader->settings.chunk_count, 0) / MC_CHUNK_BYTES;
}

static bool take_row(struct mc_shm_reader *reader, struct chunk_state *chunk, size_t size)
{
	const struct mc_row_record *record = &reader->copy.row;
	const struct mc_row_key *key = &record->fixed;
	uint32_t ref = key->counters, home = chunk_of(reader, ref);
	size_t lines = key->small ? 1 : sizeof(struct mc_row_counters) / MC_LINE;
	struct mc_image *image = chunk->image;
	struct mc_row_definition definition;
	struct mc_counted_row row;
	const char *scope;

	if (sizeof(*record) + key->count * sizeof(*record->frames) > size ||
	    home >= reader->chunks->len || ref % MC_CHUNK_LINES + lines > MC_CHUNK_LINES)
		return false;
	scope = key->scoped ? (const char *)&record->frames[key->count] : NULL;
	if (key->op >= MC_OP_COUNT || (scope && !text_ends_within(reader, scope, size)) ||
	    !take_stack(chunk, record))
		return false;
	if (!image->op_names[key->op])
		image->op_names[key->op] = mc_rows_string(&image->rows, mc_op_name(key->op));
	definition = (struct mc_row_definition){ .stack = mc_stack_of(chunk->node, key->end),
						 .op = image->op_names[key->op],
						 .scope = mc_rows_string(&image->rows, scope),
						 .kind = mc_op_kind(key->op) };
	row = (struct mc_counted_row){ .ref = ref,
				       .id = mc_rows_add(&image->rows, &definition),
				       .thread = thread_index(image, key->thread),
				       .op = key->op,
				       .small = key->small,
				       .estimated = key->estimated };
	chunk = chunk_at(reader, home);
	if (!chunk->rows)
		chunk->rows = g_new0(uint32_t, MC_CHUNK_LINES);
	chunk->rows[ref % MC_CHUNK_LINES] = g_array_append_val(image->counted_rows, row)->len;
	return true;
}

/* Returns false if the record in reader->copy is damaged. */
static bool take_record(struct mc_shm_reader *reader, struct chunk_state *chunk, uint32_t ref,
			size_t size)
{
	struct mc_counted_releases releases = { .ref = ref };
	struct mc_image *image = chunk->image;
	uint32_t thread;

	if (mc_record_check(&reader->copy.header, size, image->id) != reader->copy.header.check)
		return false;
	chunk->lasting |= reader->copy.header.type != MC_RECORD_ROW;
	switch (reader->copy.header.type) {
	case MC_RECORD_PROCESS:
		return take_process(reader, image, ref, size);
	case MC_RECORD_MODULE:
		return take_module(reader, image, size);
	case MC_RECORD_ROW:
		return take_row(reader, chunk, size);
	case MC_RECORD_COUNTERS:
		return true;
	case MC_RECORD_THREAD:
		thread = thread_index(image, ref);
		g_array_index(image->threads, struct mc_counted_thread, thread).announced = true;
		return true;
	case MC_RECORD_RELEASES:
		releases.row = reader->copy.releases.fixed.row;
		g_array_append_val(image->releases, releases);
		return true;
	default:
		return false;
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
		reader->copy.header = *record;
		if (reader->copy.header.type != MC_RECORD_COUNTERS)
			memcpy(&reader->copy, record, size);
		if (!take_record(reader, state, ref, size))
			return false;
		state->read += size;
	}
	return true;
}

static void give_back(struct mc_shm_reader *reader, uint32_t chunk)
{
	struct chunk_state *state = chunk_at(reader, chunk);
	struct mc_chunk *entry = &reader->shm->chunks[chunk];

	clear_chunk(state);
	/* A damaged entry may have named the wrong image, so its owner could be alive. */
	*state = (struct chunk_state){ .damaged = state->damaged };
	if (state->damaged)
		return;
	mc_store(&entry->used, 0);
	mc_store_release(&entry->claimed, 0);
}

static void count_chunks(struct mc_shm_reader *reader)
{
	uint32_t touched = mc_load_acquire(&reader->shm->chunks_touched);

	if (touched > reader->settings.chunk_count || touched < reader->chunks->len) {
		reader->damaged = true;
		touched = reader->settings.chunk_count;
	}
	if (touched > reader->chunks->len)
		g_array_set_size(reader->chunks, touched);
}

static void scan_chunk(struct mc_shm_reader *reader, uint32_t chunk)
{
	const struct mc_chunk *entry = &reader->shm->chunks[chunk];
	bool done = mc_load_acquire(&entry->claimed) == MC_CHUNK_DONE;
	uint32_t used = mc_load_acquire(&entry->used);
	struct chunk_state *state = chunk_at(reader, chunk);

	if (used != state->read && !state->damaged) {
		/* Its rows' counters may be in a chunk that is newer still. */
		count_chunks(reader);
		state = chunk_at(reader, chunk);
		if (!state->image) {
			state->image = mc_shm_reader_image(reader, entry->image);
			g_array_append_val(state->image->chunks, chunk);
		}
		if (!read_records(reader, chunk, state, used)) {
			mc_log("chunk %u is damaged at byte %u", chunk, state->read);
			reader->damaged = state->damaged = true;
		}
	}
	if (done && state->image && !state->lasting && !state->damaged)
		give_back(reader, chunk);
}

void mc_shm_reader_scan(struct mc_shm_reader *reader)
{
	struct mc_shm *shm = reader->shm;
	uint32_t first_free = UINT32_MAX;

	reader->damaged |=
		shm->magic != MC_SHM_MAGIC || memcmp(&shm->settings, &reader->settings,
						     offsetof(struct mc_settings, patch_libc)) != 0;
	count_chunks(reader);
	for (uint32_t chunk = 0; chunk < reader->chunks->len; chunk++) {
		scan_chunk(reader, chunk);
		if (chunk < first_free && !mc_load(&shm->chunks[chunk].claimed))
			first_free = chunk;
	}
	if (first_free != UINT32_MAX)
		mc_store(&shm->search_from, first_free);
}

void mc_shm_reader_release(struct mc_shm_reader *reader, struct mc_image *image)
{
	for (guint i = 0; i < image->chunks->len; i++) {
		uint32_t chunk = g_array_index(image->chunks, uint32_t, i);

		if (chunk_at(reader, chunk)->image == image)
			give_back(reader, chunk);
	}
	g_hash_table_remove(reader->images, &image->id);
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

struct mc_counted_row *mc_shm_reader_row(const struct mc_shm_reader *reader,
					 const struct mc_image *image, uint32_t ref)
{
	uint32_t chunk = chunk_of(reader, ref), index;
	const struct chunk_state *state =
		chunk < reader->chunks->len ? chunk_at(reader, chunk) : NULL;

	if (!state || state->image != image || !state->rows || !state->rows[ref % MC_CHUNK_LINES])
		return NULL;
	index = state->rows[ref % MC_CHUNK_LINES] - 1;
	return index < image->counted_rows->len
		       ? &g_array_index(image->counted_rows, struct mc_counted_row, index)
		       : NULL;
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

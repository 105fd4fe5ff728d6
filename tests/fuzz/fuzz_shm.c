/* SPDX-License-Identifier: MIT */
/*
 * The input is records, which are sealed so that they get past the checksum, and then writes to
 * make over the shared memory between two readings.
 */
#include <string.h>
#include <sys/mman.h>

#include "record/collector/reader.h"

#define CHUNKS 2
#define IMAGE 7

static size_t read_bytes;

static void check_row(void *unused, struct mc_image *image, const struct mc_row_values *values)
{
	const struct mc_row_definition *row =
		mc_rows_definition(&image->rows, mc_value(values, MC_CHANGES_ROW));
	const char *thread = image->rows.strings->pdata[mc_value(values, MC_CHANGES_THREAD)];
	uintptr_t frames[MEMCALLER_MAX_DEPTH];
	struct mc_row_values kept;

	(void)unused;
	g_assert(!thread || strlen(thread) < MC_THREAD_NAME_BYTES);
	read_bytes += strlen(image->rows.strings->pdata[row->op]);
	read_bytes += mc_stacks_get(&image->rows.stacks, row->stack, frames).depth;
	mc_rows_set(&image->rows, values);
	g_assert(mc_rows_get(&image->rows, mc_value(values, MC_CHANGES_ROW), &kept));
	for (unsigned int i = 0; i < MC_ROW_VALUES; i++)
		g_assert(mc_value(&kept, i) == mc_value(values, i));
}

/* Each record is a byte each of type, lines and length, then an offset, then that many bytes. */
static const uint8_t *write_records(struct mc_shm *shm, const uint8_t *data, const uint8_t *end)
{
	char *chunk = (char *)shm + mc_chunk_offset(CHUNKS, 0);
	size_t used = 0;

	while (end - data >= 4 && data[0] % 8 && used + 16 * MC_LINE <= MC_CHUNK_BYTES) {
		struct mc_record *record = (struct mc_record *)(chunk + used);
		size_t size = (1 + data[1] % 16) * MC_LINE, offset = data[3] * 4U % size;
		size_t length = MIN(MIN(data[2], size - offset), (size_t)(end - data) - 4);

		memcpy(chunk + used + offset, data + 4, length);
		record->type = data[0] % 8;
		record->lines = size / MC_LINE;
		/* A row's counters are in this chunk or the next. */
		if (record->type == MC_RECORD_ROW)
			((struct mc_row_record *)record)->fixed.counters +=
				mc_chunk_offset(CHUNKS, 0) / MC_LINE;
		record->check = mc_record_check(record, size, IMAGE);
		used += size;
		data += 4 + length;
	}
	shm->chunks[0] = (struct mc_chunk){ .claimed = 1, .used = used, .image = IMAGE };
	shm->chunks_touched = 1;
	return data;
}

static void scribble(struct mc_shm *shm, const uint8_t *data, const uint8_t *end)
{
	char *const targets[] = { (char *)shm, (char *)shm->chunks,
				  (char *)shm + mc_chunk_offset(CHUNKS, 0), (char *)shm->history,
				  (char *)shm->execs };

	for (; end - data >= 4; data += 4)
		targets[data[0] % G_N_ELEMENTS(targets)][(data[1] | data[2] << 8) % 4096] = data[3];
}

static void read_everything(struct mc_shm_reader *reader, bool final)
{
	struct mc_history_entry history;
	struct mc_image *image;
	struct mc_exec_entry exec;
	GHashTableIter iterator;
	uint64_t lost = 0;

	mc_shm_reader_scan(reader);
	g_ptr_array_set_size(reader->new_images, 0);
	while (mc_shm_reader_next_history(reader, reader->shm->history_head % 256, final, &history,
					  &lost))
		g_assert(history.type < MC_HISTORY_LOST);
	while (mc_shm_reader_next_exec(reader, reader->shm->exec_head % 256, final, &exec, &lost))
		g_assert(strlen(exec.path) < sizeof(exec.path));

	g_hash_table_iter_init(&iterator, reader->images);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&image)) {
		image->ended = final;
		mc_totals_read(reader, image, check_row, NULL);
		mc_totals_read_overflow(reader, image, check_row, NULL);
		read_bytes += mc_totals_events(reader, image);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t bytes = mc_chunk_offset(CHUNKS, CHUNKS), guard = 1 << 20;
	struct mc_shm *shm =
		mmap(NULL, bytes + guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const uint8_t *end = data + size;
	struct mc_shm_reader *reader;

	mprotect(shm, bytes, PROT_READ | PROT_WRITE);
	reader = mc_shm_reader_attach(shm, bytes, &(struct mc_settings){ .depth = 1 });
	data = write_records(shm, data, end);
	read_everything(reader, false);
	scribble(shm, data, end);
	read_everything(reader, true);
	mc_shm_reader_release(reader, mc_shm_reader_image(reader, IMAGE));
	mc_shm_reader_detach(reader);
	munmap(shm, bytes + guard);
	return 0;
}

// SPDX-License-Identifier: MIT
#include "read/perf-data/perf-data.h"

#include <zstd.h>

#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define FEATURE_BUILD_ID 2
#define FEATURE_HOSTNAME 3
#define FEATURE_OSRELEASE 4
#define BUILD_ID_ROOM 20
#define MISC_BUILD_ID_HAS_SIZE (1U << 15)

/* Samples with stack copies are mostly zeroes, but nothing real shrinks more than this. */
#define MOST_COMPRESSION 2000

/* The records that perf itself adds. */
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_AUXTRACE = 71,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

/* Reads an offset and a size, and returns that part of the file. */
static struct mc_cursor section(struct mc_cursor *from, struct mc_cursor whole)
{
	mc_cursor_take(&whole, mc_cursor_word(from));
	return mc_cursor_take(&whole, mc_cursor_word(from));
}

static void add_event(struct mc_perf_file *file, struct mc_cursor attr, struct mc_cursor ids)
{
	struct mc_perf_event *event = g_new(struct mc_perf_event, 1);

	*event = mc_perf_event_parse(attr);
	g_ptr_array_add(file->events, event);
	/* An id belongs to one event. Stopping at a repeat keeps a damaged file quick to read. */
	while (ids.left) {
		uint64_t id = mc_cursor_word(&ids);

		if (!g_hash_table_insert(file->events_by_id, g_memdup2(&id, sizeof(id)), event))
			return;
	}
}

static void add_build_id(struct mc_perf_file *file, struct mc_perf_record *record)
{
	struct mc_cursor id;
	size_t size = BUILD_ID_ROOM;

	mc_cursor_number(&record->body, 4); /* a pid */
	id = mc_cursor_take(&record->body, BUILD_ID_ROOM + 4);
	if (record->misc & MISC_BUILD_ID_HAS_SIZE)
		size = mc_cursor_number_at(id, BUILD_ID_ROOM, 1);
	g_hash_table_insert(file->build_ids, (char *)mc_cursor_text(&record->body),
			    mc_build_id_text(id.next, MIN(size, MIN(id.left, BUILD_ID_ROOM))));
}

static void add_feature(struct mc_perf_file *file, struct mc_cursor body)
{
	uint64_t feature = mc_cursor_word(&body);

	mc_cursor_number(&body, 4); /* the length of a text */
	if (feature == FEATURE_HOSTNAME)
		file->host = mc_cursor_text(&body);
	else if (feature == FEATURE_OSRELEASE)
		file->release = mc_cursor_text(&body);
}

/* False at the end, and at a record that doesn't fit, after which nothing can be found. */
static bool next_record(struct mc_perf_file *file, struct mc_cursor *from,
			struct mc_perf_record *record)
{
	bool any = from->left, whole = any && mc_perf_record_take(from, record);

	file->cut |= any && !whole;
	return whole;
}

/* The compressed records are pieces of one stream, and a record in it may span two of them. */
static void unpack(struct mc_perf_file *file, ZSTD_DStream *stream, struct mc_cursor packed)
{
	size_t most = MIN(g_bytes_get_size(file->bytes), G_MAXINT / MOST_COMPRESSION + 1);
	ZSTD_inBuffer in = { packed.next, packed.left, 0 };
	uint8_t buffer[16384];
	ZSTD_outBuffer out;

	do {
		out = (ZSTD_outBuffer){ buffer, sizeof(buffer), 0 };
		if (file->cut || file->unpacked->len / MOST_COMPRESSION >= most ||
		    ZSTD_isError(ZSTD_decompressStream(stream, &out, &in))) {
			file->cut = true;
			return;
		}
		g_byte_array_append(file->unpacked, buffer, out.pos);
	} while (in.pos < in.size || out.pos == out.size);
}

static void read_records(struct mc_perf_file *file, struct mc_cursor from, ZSTD_DStream *stream)
{
	struct mc_perf_record record;

	while (next_record(file, &from, &record)) {
		struct mc_cursor *body = &record.body;

		if (record.type < RECORD_ATTR) {
			g_array_append_val(file->records, record);
		} else if (record.type == RECORD_ATTR) {
			struct mc_cursor attr =
				mc_cursor_take(body, mc_cursor_number_at(*body, 4, 4));

			add_event(file, attr, *body);
		} else if (record.type == RECORD_BUILD_ID) {
			add_build_id(file, &record);
		} else if (record.type == RECORD_FEATURE) {
			add_feature(file, *body);
		} else if (record.type == RECORD_TRACING_DATA) {
			mc_cursor_take(&from, mc_cursor_number(body, 4));
		} else if (record.type == RECORD_AUXTRACE) {
			mc_cursor_take(&from, mc_cursor_word(body));
			file->hardware_trace = true;
		} else if (record.type == RECORD_COMPRESSED && stream) {
			unpack(file, stream, *body);
		} else if (record.type == RECORD_COMPRESSED2 && stream) {
			unpack(file, stream, mc_cursor_take(body, mc_cursor_word(body)));
		}
	}
}

static void read_data(struct mc_perf_file *file, struct mc_cursor data)
{
	ZSTD_DStream *stream = ZSTD_createDStream();

	read_records(file, data, stream);
	ZSTD_freeDStream(stream);
	data.next = file->unpacked->data;
	data.left = file->unpacked->len;
	read_records(file, data, NULL);
}

/* After the data comes a section for each feature whose bit is set. */
static void read_build_ids(struct mc_perf_file *file, uint64_t features, struct mc_cursor table,
			   struct mc_cursor whole)
{
	uint64_t earlier = features & ((1U << FEATURE_BUILD_ID) - 1);
	struct mc_perf_record record;
	struct mc_cursor records;

	if (!(features >> FEATURE_BUILD_ID & 1))
		return;
	mc_cursor_take(&table, SECTION_SIZE * __builtin_popcountll(earlier));
	records = section(&table, whole);
	file->cut |= table.failed || records.failed;
	while (next_record(file, &records, &record))
		add_build_id(file, &record);
}

static void read_seekable(struct mc_perf_file *file, struct mc_cursor header,
			  struct mc_cursor whole)
{
	uint64_t entry_size = mc_cursor_word(&header), features;
	struct mc_cursor entries = section(&header, whole), data = section(&header, whole);
	struct mc_cursor rest = whole;

	while (entry_size > SECTION_SIZE && entries.left >= entry_size) {
		struct mc_cursor attr = mc_cursor_take(&entries, entry_size - SECTION_SIZE);

		add_event(file, attr, section(&entries, whole));
	}
	mc_cursor_take(&header, SECTION_SIZE);
	features = mc_cursor_word(&header);
	/* The bits are an array of longs, which a 32-bit big-endian writer orders differently. */
	if (whole.big_endian && features >> 32 & 1U << FEATURE_BUILD_ID)
		features >>= 32;
	mc_cursor_take(&rest, data.next + data.left - whole.next);
	/* perf writes the size last: without it, it was killed, and there are only records. */
	read_data(file, data.left ? data : rest);
	file->cut |= data.failed || !data.left;
	if (data.left)
		read_build_ids(file, features, rest, whole);
}

static int by_time(const void *left, const void *right)
{
	const struct mc_perf_record *a = left, *b = right;

	return MC_COMPARE(a->time_ns, b->time_ns);
}

/* Each CPU's records are written in turn. The sort is stable, for those without times. */
static void order_records(struct mc_perf_file *file)
{
	const struct mc_perf_event *first = file->events->pdata[0];

	mc_for_each_item(struct mc_perf_record, record, file->records) {
		uint64_t id = mc_perf_record_id(record, first);

		mc_perf_record_set_event(record,
					 g_hash_table_lookup(file->events_by_id, &id) ?: first);
	}
	if (first->timed_records)
		g_array_sort(file->records, by_time);
}

static bool read_file(struct mc_perf_file *file, GError **error)
{
	struct mc_cursor whole = { 0 }, header;

	whole.next = g_bytes_get_data(file->bytes, &whole.left);
	whole.big_endian = whole.left >= PIPE_HEADER_SIZE && !memcmp(whole.next, "2ELIFREP", 8);
	if (!whole.big_endian &&
	    (whole.left < PIPE_HEADER_SIZE || memcmp(whole.next, "PERFILE2", 8) != 0))
		return mc_fail(error, "it is not a perf.data file; give one from perf mem record");
	header = whole;
	mc_cursor_word(&header);
	if (mc_cursor_word(&header) == PIPE_HEADER_SIZE)
		read_data(file, header);
	else
		read_seekable(file, header, whole);
	if (!file->events->len)
		return mc_fail(error, "its header is cut or damaged; record it again");
	order_records(file);
	return true;
}

struct mc_perf_file *mc_perf_file_new(GBytes *bytes, GError **error)
{
	struct mc_perf_file *file = g_new0(struct mc_perf_file, 1);

	file->bytes = g_bytes_ref(bytes);
	file->unpacked = g_byte_array_new();
	file->events = g_ptr_array_new_with_free_func(g_free);
	file->events_by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	file->records = g_array_new(FALSE, FALSE, sizeof(struct mc_perf_record));
	file->build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	if (read_file(file, error))
		return file;
	mc_perf_file_free(file);
	return NULL;
}

void mc_perf_file_free(struct mc_perf_file *file)
{
	g_hash_table_unref(file->build_ids);
	g_array_unref(file->records);
	g_hash_table_unref(file->events_by_id);
	g_ptr_array_unref(file->events);
	g_byte_array_unref(file->unpacked);
	g_bytes_unref(file->bytes);
	g_free(file);
}

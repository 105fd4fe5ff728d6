/* SPDX-License-Identifier: MIT */
/*
 * Reads the shared memory, and trusts none of it. A record is copied before it is checked, and
 * every offset is checked against what the collector itself laid out.
 */
#ifndef MC_RECORD_COLLECTOR_READER_H
#define MC_RECORD_COLLECTOR_READER_H

#include "record/collector/image.h"

struct mc_ring_cursor {
	uint32_t position;
	uint32_t stalls;
};

struct mc_shm_reader {
	struct mc_shm *shm;
	struct mc_settings settings;
	GArray *chunks; /* what has been read of each */
	GHashTable *images;
	GPtrArray *new_images; /* whose process records were just read, for the user to empty */
	struct mc_ring_cursor history, execs;
	bool damaged;
	uint32_t overflow_rows[MC_OP_COUNT];
	union {
		struct mc_record header;
		struct mc_process_record process;
		struct mc_module_record module;
		struct mc_row_record row;
		struct mc_releases releases;
		char bytes[MC_CHUNK_BYTES];
	} copy;
};

/* Lays out a zeroed segment with these settings, and as many chunks as fit. */
struct mc_shm_reader *mc_shm_reader_attach(void *memory, size_t size,
					   const struct mc_settings *settings);
void mc_shm_reader_detach(struct mc_shm_reader *reader);

/* Reads the records that have been published since the last time. */
void mc_shm_reader_scan(struct mc_shm_reader *reader);

/* Makes the image if it is new. */
struct mc_image *mc_shm_reader_image(struct mc_shm_reader *reader, uint64_t id);

/* Frees the image, and gives its chunks back to the program. */
void mc_shm_reader_release(struct mc_shm_reader *reader, struct mc_image *image);

static inline const void *mc_shm_reader_record(const struct mc_shm_reader *reader, uint32_t ref)
{
	return (const char *)reader->shm + (size_t)ref * MC_LINE;
}

/* Copies counters that the program may be changing, none of them half written. */
void mc_shm_reader_copy_counters(void *copy, const void *counters, size_t size,
				 const uint32_t *sequence);

/* The image's row whose record is at this ref, or NULL. */
struct mc_counted_row *mc_shm_reader_row(const struct mc_shm_reader *reader,
					 const struct mc_image *image, uint32_t ref);

/*
 * Each copies the ring's next entry that comes before the head, and returns false if there is none
 * yet. It adds the entries that were overwritten to *lost.
 */
bool mc_shm_reader_next_history(struct mc_shm_reader *reader, uint32_t head, bool final,
				struct mc_history_entry *entry, uint64_t *lost);
bool mc_shm_reader_next_exec(struct mc_shm_reader *reader, uint32_t head, bool final,
			     struct mc_exec_entry *entry, uint64_t *lost);

/* Reads the values of the runtime's rows from its counters. */
typedef void mc_row_visitor(void *context, struct mc_image *image,
			    const struct mc_row_values *values);

/* Visits each row that may have changed. */
void mc_totals_read(struct mc_shm_reader *reader, struct mc_image *image, mc_row_visitor *visit,
		    void *context);

/* The same for the calls that found no room, as rows of this image. */
void mc_totals_read_overflow(struct mc_shm_reader *reader, struct mc_image *image,
			     mc_row_visitor *visit, void *context);

/* How many per-call events the image has fired. */
uint64_t mc_totals_events(const struct mc_shm_reader *reader, const struct mc_image *image);

#endif /* MC_RECORD_COLLECTOR_READER_H */

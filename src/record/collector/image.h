/* SPDX-License-Identifier: MIT */
/* A process as the recorder knows it: one program in one process, or an image. */
#ifndef MC_RECORD_COLLECTOR_IMAGE_H
#define MC_RECORD_COLLECTOR_IMAGE_H

#include "base/shm-layout.h"
#include "record/collector/rows.h"

/* A row of the runtime's, in the shared memory. */
struct mc_counted_row {
	uint32_t ref;
	uint32_t id;	   /* in the image's rows */
	uint32_t thread;   /* an index into the image's threads */
	uint32_t releases; /* the first of its list, as an index plus 1 */
	uint8_t op;
	bool small, estimated, damaged;
	/* When it was last read. */
	bool final; /* if it doesn't change, the last round has nothing to add */
	uint64_t calls, time_ns;
	uint64_t fingerprint;
};

struct mc_counted_releases {
	uint32_t ref;
	uint32_t row;  /* a ref too */
	uint32_t next; /* for the same row, as an index plus 1 */
};

struct mc_counted_thread {
	uint32_t ref;
	bool announced; /* a checked record is there */
	int32_t tid;
	uint32_t name;
};

struct mc_image {
	uint64_t id;
	/* Its start is when the runtime began in it, a little after its fork or exec. */
	struct mc_process_identity identity;
	char *path;
	uint64_t end_ns; /* the earliest time by which it is known to have ended, or 0 */
	bool same_pid_namespace;
	pid_t listed_pid; /* in another pid namespace: the entry of our /proc that may be it */
	bool begun;
	bool ending;
	bool ended;	    /* and everything that it wrote has been read */
	GPtrArray *modules; /* struct memcaller_module: those that a stack has needed so far */
	struct mc_rows rows;
	struct mc_sampled_process *sampled;

	/* What it has in the shared memory. */
	uint32_t process; /* the ref of its record; 0 until that is read */
	GArray *chunks;
	GArray *counted_rows;
	GArray *releases;
	guint linked_releases;
	GArray *threads;
	GHashTable *thread_indexes; /* by ref, each plus 1 */
	uint32_t op_names[MC_OP_COUNT];
	uint32_t reported_warnings;

	/* What the trace has been told of it. */
	struct mc_sent {
		bool described;
		guint modules;
		uint32_t strings, frames, nodes, rows, batches;
		uint64_t round_ns;
	} sent;
};

struct mc_image *mc_image_create(uint64_t id);
void mc_image_destroy(struct mc_image *image);

void mc_image_add_module(struct mc_image *image, const struct memcaller_module *module);

static inline void mc_image_ended_by(struct mc_image *image, uint64_t time_ns)
{
	if (time_ns > image->identity.start_ns && (!image->end_ns || time_ns < image->end_ns))
		image->end_ns = time_ns;
}

#endif /* MC_RECORD_COLLECTOR_IMAGE_H */

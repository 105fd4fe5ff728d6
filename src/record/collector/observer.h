/* SPDX-License-Identifier: MIT */
/* What the collector shares with the samplers, which watch the program through perf_event. */
#ifndef MC_RECORD_COLLECTOR_OBSERVER_H
#define MC_RECORD_COLLECTOR_OBSERVER_H

#include "record/collector/collector.h"
#include "base/shm-layout.h"

/* Rows with this bit in their number are the samplers'. */
#define MC_SAMPLER_ROW (UINT64_C(1) << 63)

/* A process image, as read from the shared memory and checked. */
struct mc_image {
	uint64_t id;
	uint64_t start_ns; /* when the runtime began in it, a little after its fork or exec */
	uint64_t end_ns;   /* the earliest time by which it is known to have ended, or 0 */
	pid_t pid;	   /* in the image's own pid namespace */
	bool same_pid_namespace;
	GPtrArray *modules; /* struct memcaller_module: those that a stack has needed so far */
	void *sampler_data;
};

static inline void mc_image_ended_by(struct mc_image *image, uint64_t time_ns)
{
	if (time_ns > image->start_ns && (!image->end_ns || time_ns < image->end_ns))
		image->end_ns = time_ns;
}

/* Its time is from before the call that allocated, mapped or released the memory. */
struct mc_history {
	enum mc_history_type type;
	pid_t tid;
	uint64_t time_ns;
	uint64_t address;
	uint64_t size;
	uint64_t row; /* the call's, or 0 */
	uint32_t minor_faults;
	uint32_t major_faults;
};

/*
 * Stands for no process, and ends after all the others. It holds rows that belong to none. An
 * observer is asked to emit it, but isn't told that it began or ended.
 */
struct mc_image *mc_collector_spare_image(struct mc_collector *collector);

/* Returns false if there is no such row. The frames last until the next call. */
bool mc_image_row_stack(struct mc_image *image, uint64_t row, struct memcaller_stack *stack);

/* These do nothing before mc_collector_start_emitting(). Rows count towards process_end. */
void mc_image_emit_totals(struct mc_image *image, const struct memcaller_totals *totals,
			  bool first_time);
void mc_image_emit_block(struct mc_image *image, const struct memcaller_block *block);

/* Copies a module that only the samplers have met into the image, to be emitted with the rest. */
void mc_image_add_module(struct mc_image *image, const struct memcaller_module *module);

/*
 * Each step runs image_began for the new images, history for each record in the order written,
 * and then drain. Now and then it runs emit for an image, and a last time before image_ended.
 * After the last drain comes finish, with the program's usage or NULL, and then the last emits.
 */
struct mc_observer {
	void *context;
	int fd; /* readable when drain should run soon, or -1 */
	void (*image_began)(void *context, struct mc_image *image);
	void (*history)(void *context, struct mc_image *image, const struct mc_history *record);
	void (*drain)(void *context);
	void (*finish)(void *context, const struct rusage *usage);
	void (*emit)(void *context, struct mc_image *image, bool unchanged_too, bool last);
	void (*image_ended)(void *context, struct mc_image *image);
	void (*destroy)(void *context);
};

#endif /* MC_RECORD_COLLECTOR_OBSERVER_H */

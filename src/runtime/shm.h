/* SPDX-License-Identifier: MIT */
/* The program's side of the shared memory, and the image that counts in it. */
#ifndef MC_RUNTIME_SHM_H
#define MC_RUNTIME_SHM_H

#include "runtime/state.h"

/* For each chunk, the id of the writer in this process that claimed it. */
extern uint32_t *mc_shm_writers MC_HIDDEN;

/* Also fills in mc_process.settings. */
bool mc_shm_attach(const char *id);

/* Takes a function for zeroed private memory. */
void mc_shm_begin_image(void *(*map)(size_t size));

/* The segment is sparse, but RLIMIT_AS charges the program for all of it. This gives most up. */
void mc_shm_fit_limit(void);

/* Makes so many more bytes usable now, for when that will be forbidden. */
void mc_shm_open_more(size_t size);

struct mc_range mc_shm_range(void);

/* Returns a zeroed record, or NULL. It is unseen, and no other may begin, until it is published. */
void *mc_record_begin(struct mc_writer *writer, enum mc_record_type type, size_t size);

void mc_record_publish(struct mc_writer *writer, struct mc_record *record, size_t size);

MC_INLINE uint32_t mc_ref_of(const void *record)
{
	return ((uintptr_t)record - (uintptr_t)mc_shm) / MC_LINE;
}

MC_INLINE void *mc_record_at(uint32_t ref)
{
	return (char *)mc_shm + (size_t)ref * MC_LINE;
}

MC_INLINE bool mc_writer_owns(const struct mc_writer *writer, uint32_t ref)
{
	return mc_shm_writers[ref / MC_CHUNK_LINES] == writer->id;
}

void mc_shm_overflow(enum mc_op op, uint64_t calls, uint64_t bytes);

static inline bool mc_history_wanted(void)
{
	return mc_process.history_size != UINT64_MAX;
}

/* Fills in the entry's image and thread. */
void mc_history_add(const struct mc_history_entry *entry);

void mc_history_own(const void *address, size_t size);

/* Safe in a child of vfork. */
void mc_exec_add(int32_t pid, uint32_t flags, uint64_t time_ns, const char *path);

/* This process image: its fresh start after an exec or a fork. */

/* Attaches the shared memory, if the environment names one. Calls no allocator. */
bool mc_image_start(void);

/* Begins a new image if this is a forked child that hasn't yet. */
void mc_image_notice_fork(void);

/* The same, for a caller that knows: not every kernel wipes the epoch. */
void mc_image_after_fork(void);

/* Makes every context forget what it knows about code addresses. */
void mc_image_raise_epoch(void);

/* Not the image's in a child of vfork. */
int32_t mc_process_id(void);

#endif /* MC_RUNTIME_SHM_H */

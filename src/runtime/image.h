/* SPDX-License-Identifier: MIT */
/* This process image: its identity, and its fresh start after an exec or a fork. */
#ifndef MC_RUNTIME_IMAGE_H
#define MC_RUNTIME_IMAGE_H

#include <limits.h>
#include <pthread.h>

#include "runtime/shm.h"

struct mc_image_state {
	uint64_t id;
	uint32_t serial; /* rises with each fork */
	struct mc_process_identity identity;
	struct mc_process_record *record; /* never NULL, but private if there was no room */
	char path[PATH_MAX];
};

extern struct mc_image_state mc_image MC_HIDDEN;

/* Attaches the shared memory, if the environment names one. Calls no allocator. */
bool mc_image_start(void);

/* Begins a new image if this is a forked child that hasn't yet. */
void mc_image_notice_fork(void);

/* The same, for a caller that knows: not every kernel wipes the epoch. */
void mc_image_after_fork(void);

/* Makes every context forget what it knows about code addresses. */
void mc_image_raise_epoch(void);

void mc_image_warn(enum mc_runtime_warning warning);

/* Not the image's in a child of vfork. */
int32_t mc_process_id(void);

/* With no system call. */
static inline int32_t mc_id_of_thread(pthread_t thread)
{
	clockid_t clock = 0;

	/* The kernel's ABI spells a thread's clock as its complemented id, above three flags. */
	return pthread_getcpuclockid(thread, &clock) ? 0 : ~(clock >> 3);
}

/* A child of vfork gets the id of the thread whose state it borrows. */
static inline int32_t mc_thread_id(void)
{
	return mc_id_of_thread(pthread_self());
}

#endif /* MC_RUNTIME_IMAGE_H */

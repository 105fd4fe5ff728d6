/* SPDX-License-Identifier: MIT */
/* This process image: its fresh start after an exec or a fork. */
#ifndef MC_RUNTIME_IMAGE_H
#define MC_RUNTIME_IMAGE_H

#include "runtime/shm.h"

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

#endif /* MC_RUNTIME_IMAGE_H */

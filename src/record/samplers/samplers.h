/* SPDX-License-Identifier: MIT */
/*
 * The samplers: page faults, kernel time and memory accesses, all watched from outside.
 *
 * Each step of the recorder calls image_began for the new images, history for each record in the
 * order written, and then drain. It calls emit in each of an image's rounds, the last time once
 * the image has ended. After the last drain comes finish, and then the last rounds.
 */
#ifndef MC_RECORD_SAMPLERS_SAMPLERS_H
#define MC_RECORD_SAMPLERS_SAMPLERS_H

#include "record/collector/collector.h"

/*
 * Call it while the child waits before its exec. Returns NULL with an error if the kernel or
 * access kind can't be had, and NULL with none if there is nothing to sample.
 */
struct mc_samplers *mc_samplers_create(struct mc_collector *collector, pid_t child, GError **error);
void mc_samplers_destroy(struct mc_samplers *samplers);

/* Readable when drain should run soon, or -1. */
int mc_samplers_fd(const struct mc_samplers *samplers);

void mc_samplers_image_began(struct mc_samplers *samplers, struct mc_image *image);

/* The record's row is an id in the image's rows, or 0. A loss has no image. */
void mc_samplers_history(struct mc_samplers *samplers, struct mc_image *image,
			 const struct mc_history_entry *record);
void mc_samplers_drain(struct mc_samplers *samplers);
void mc_samplers_emit(struct mc_samplers *samplers, struct mc_image *image);

/* Takes the program's usage, or NULL. */
void mc_samplers_finish(struct mc_samplers *samplers, const struct rusage *usage);

/* Returns once perf is recording the process and its children into a file in the folder. */
struct mc_accesses *mc_accesses_start(pid_t pid, const char *folder, GError **error);

/* Waits for perf to finish its file, and frees the rest. Fails if perf did. */
bool mc_accesses_stop(struct mc_accesses *accesses, GError **error);

/*
 * Tries the fault, kernel or access kind. Returns NULL if it works, else the cause and the remedy.
 * The caller frees what these three return.
 */
char *mc_perf_obstacle(enum memcaller_kind kind);

/* The cause and the remedy, for the errno with which opening that kind's events failed. */
char *mc_perf_explain(enum memcaller_kind kind, int cause);

/* One line with the settings that limit sampling. */
char *mc_perf_limits(void);

#endif /* MC_RECORD_SAMPLERS_SAMPLERS_H */

/* SPDX-License-Identifier: MIT */
/* What the model's own files ask of one another. */
#ifndef MC_MODEL_PRIVATE_H
#define MC_MODEL_PRIVATE_H

#include "model/rows.h"

/* origin.c: whose code a module or a frame is. The profile asks once for each. */
void mc_classify_module(struct mc_module *module);
void mc_classify_frame(struct mc_frame *frame);

/* row-store.c */
struct mc_row_store *mc_row_store_new(void);
void mc_row_store_free(struct mc_row_store *store);

/* The row with the key's tags, stack and owner, which is a copy of the key if it is new. */
struct mc_row *mc_row_store_get(struct mc_row_store *store, const struct mc_row *key);

#endif /* MC_MODEL_PRIVATE_H */

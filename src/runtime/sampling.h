/* SPDX-License-Identifier: MIT */
/*
 * --sample. Points fall at random along the bytes that a thread copies, fills and allocates, one
 * every "interval" bytes on average, and a call is recorded if a point falls in it. The gaps are
 * exponential, so no pattern of sizes can keep in step with them.
 *
 * A call of n bytes spans n + 1, which gives empty calls a chance. It is recorded with probability
 * p = 1 - exp(-(n + 1) / interval), and then stands for 1/p calls and n/p bytes, which is unbiased.
 * It adds n^2 (1 - p) / p^2 to the variance of the bytes.
 */
#ifndef MC_RUNTIME_SAMPLING_H
#define MC_RUNTIME_SAMPLING_H

#include "runtime/state.h"

struct mc_weight {
	uint64_t calls;	 /* rounded at random, to stay unbiased */
	uint64_t blocks; /* rounded the same way each time, so that a free undoes it */
	uint64_t bytes;
	double variance;
};

static inline bool mc_is_sampled(enum mc_op op)
{
	return mc_process.settings.sample_bytes && mc_op_kind(op) <= MEMCALLER_KIND_HEAP;
}

/* True if no point falls in a call of this size. Otherwise mc_sample_taken() decides. */
MC_INLINE bool mc_sample_passes_over(uint64_t size)
{
	if (unlikely(size >= mc_self.bytes_until_sample))
		return false;
	mc_self.bytes_until_sample -= size + 1;
	return true;
}

bool mc_sample_taken(uint64_t size);

void mc_sample_weigh(uint64_t size, struct mc_weight *weight);

#endif /* MC_RUNTIME_SAMPLING_H */

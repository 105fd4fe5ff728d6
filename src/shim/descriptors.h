/* SPDX-License-Identifier: MIT */
#ifndef MC_SHIM_DESCRIPTORS_H
#define MC_SHIM_DESCRIPTORS_H

/* Once the tracer has stopped for good. */
void mc_close_tracer_descriptors(void);

/* Before the tracer starts a thread: from then on we hear of each that it gets or closes. */
void mc_claim_tracer_descriptors(void);

#endif /* MC_SHIM_DESCRIPTORS_H */

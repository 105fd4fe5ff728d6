/* SPDX-License-Identifier: MIT */
#ifndef MC_SHIM_DESCRIPTORS_H
#define MC_SHIM_DESCRIPTORS_H

/* Once the tracer has stopped for good. */
void mc_close_tracer_descriptors(void);

#endif /* MC_SHIM_DESCRIPTORS_H */

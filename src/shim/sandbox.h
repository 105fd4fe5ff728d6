/* SPDX-License-Identifier: MIT */
#ifndef MC_SHIM_SANDBOX_H
#define MC_SHIM_SANDBOX_H

#include <stdbool.h>

/* A filter outlasts exec, where the next runtime knows nothing of it. */
bool mc_sandbox_would_kill_runtime(void);

#endif /* MC_SHIM_SANDBOX_H */

/* SPDX-License-Identifier: MIT */
#include "runtime/state.h"

#include "runtime/clock.h"

static const int modes[] = { MC_MODE_OFF, MC_MODE_EVENTS, MC_MODE_TOTALS, MC_MODE_SAMPLES,
			     MC_MODE_UNSTARTED };

struct mc_process_state mc_process = {
	.gates = { [0 ... MC_CALL_EVENTS - 1] = &modes[MC_MODE_UNSTARTED] },
};

__thread struct mc_thread_state mc_self __attribute__((tls_model("initial-exec")));

void mc_set_gate(unsigned int event, enum mc_mode mode)
{
	mc_store_release(&mc_process.gates[event], &modes[mode]);
}

/* Marsaglia's xorshift. */
uint32_t mc_random(void)
{
	uint32_t state = mc_self.random;

	if (unlikely(!state))
		state = mc_mix(mc_now(), (uintptr_t)&mc_self) | 1;
	state ^= state << 13;
	state ^= state >> 17;
	state ^= state << 5;
	return mc_self.random = state;
}

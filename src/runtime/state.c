/* SPDX-License-Identifier: MIT */
#include "runtime/state.h"

#include "runtime/clock.h"

static const int modes[] = { MC_MODE_OFF, MC_MODE_EVENTS, MC_MODE_TOTALS, MC_MODE_SAMPLES,
			     MC_MODE_UNSTARTED };

struct mc_process_state mc_process = {
	.gates = { [0 ... MC_CALL_EVENTS - 1] = &modes[MC_MODE_UNSTARTED] },
	.history_size = UINT64_MAX,
};

__thread struct mc_thread_state mc_self __attribute__((tls_model("initial-exec")));

/* For the inline headers. The program may have its own copy, so the hooks don't read this one. */
MC_EXPORT const int *memcaller_gates[] = { [MEMCALLER_KIND_COPY] = &modes[MC_MODE_UNSTARTED],
					   [MEMCALLER_KIND_FILL] = &modes[MC_MODE_UNSTARTED] };

void mc_point_gate(unsigned int event, const int *word)
{
	mc_store_release(&mc_process.gates[event], word);
	if (event < MC_ARRAY_SIZE(memcaller_gates))
		mc_store_release(&memcaller_gates[event], word);
}

void mc_set_gate(unsigned int event, enum mc_mode mode)
{
	mc_point_gate(event, &modes[mode]);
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

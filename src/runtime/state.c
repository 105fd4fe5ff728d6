/* SPDX-License-Identifier: MIT */
#include "runtime/state.h"

static const int modes[] = { MC_MODE_OFF, MC_MODE_EVENTS, MC_MODE_TOTALS, MC_MODE_SAMPLES,
			     MC_MODE_UNSTARTED };

struct mc_process_state mc_process = {
	.modes = { [0 ... MC_CALL_EVENTS - 1] = &modes[MC_MODE_UNSTARTED] },
	.history_size = UINT64_MAX,
};

struct mc_process_record mc_spare_record;
struct mc_image_state mc_image = { .record = &mc_spare_record };
struct mc_shm *mc_shm;
const struct mc_probes *mc_probes;
struct mc_range mc_loader;

__thread struct mc_thread_state mc_self __attribute__((tls_model("initial-exec")));

/* For the inline headers. The program may have its own copy, so the hooks don't read this one. */
MC_EXPORT const int *memcaller_modes[] = { [MEMCALLER_KIND_COPY] = &modes[MC_MODE_UNSTARTED],
					   [MEMCALLER_KIND_FILL] = &modes[MC_MODE_UNSTARTED] };

void mc_follow_tracepoint(unsigned int event, const int *word)
{
	mc_store_release(&mc_process.modes[event], word);
	if (event < MC_ARRAY_SIZE(memcaller_modes))
		mc_store_release(&memcaller_modes[event], word);
}

void mc_set_mode(unsigned int event, enum mc_mode mode)
{
	mc_follow_tracepoint(event, &modes[mode]);
}

void mc_image_warn(enum mc_runtime_warning warning)
{
	uint32_t *warnings = &mc_image.record->warnings;

	if (mc_image.record == &mc_spare_record && mc_shm)
		warnings = &mc_shm->warnings;
	if (mc_load(warnings) & 1U << warning)
		return;
	__atomic_fetch_or(warnings, 1U << warning, __ATOMIC_RELAXED);
	mc_log("warning %s", mc_runtime_warning_notice(warning).id);
}

// SPDX-License-Identifier: MIT
/* Only a setting of the whole machine makes the kernel throttle us, so these records are made up.
 */
#include <time.h>

#include "record/samplers/private.h"

static void tell(struct mc_audit *audit, uint32_t type, uint64_t thread, uint64_t time_ns)
{
	uint64_t body[] = { time_ns, 0, thread };

	mc_audit_throttle(audit,
			  &(struct mc_perf_record){ .type = type,
						    .time_ns = time_ns,
						    .body = mc_cursor_native(body, sizeof(body)) });
}

static void test_pauses(void)
{
	struct mc_audit audit;
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	mc_audit_init(&audit);
	tell(&audit, PERF_RECORD_THROTTLE, 1, 1000);
	tell(&audit, PERF_RECORD_THROTTLE, 2, 2000);
	tell(&audit, PERF_RECORD_UNTHROTTLE, 1, 1300);
	tell(&audit, PERF_RECORD_UNTHROTTLE, 2, 2040);
	g_assert_cmpuint(audit.throttled_ns, ==, 340);

	/* One whose thread slept, one whose start was lost, and one that never ended. */
	tell(&audit, PERF_RECORD_THROTTLE, 1, 3000);
	tell(&audit, PERF_RECORD_UNTHROTTLE, 1, 900000000);
	tell(&audit, PERF_RECORD_UNTHROTTLE, 3, 900000000);
	tell(&audit, PERF_RECORD_THROTTLE, 2, 900000000);
	g_assert_cmpuint(audit.throttled_ns, ==, 340 + 2 * tick.tv_nsec);
	mc_audit_clear(&audit);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/throttle/pauses", test_pauses);
	return g_test_run();
}

// SPDX-License-Identifier: MIT
/* Reads any bytes as a perf.data file, and plays its records. */
#include "read/perf-data/data-source.h"
#include "read/perf-data/tasks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
	g_autoptr(mc_perf_file_t) file = mc_perf_file_new(bytes, NULL);
	g_autoptr(mc_profile_t) profile = mc_profile_new(0);
	struct mc_perf_tasks *tasks = mc_perf_tasks_new();

	for (unsigned int i = 0; file && i < file->records->len; i++) {
		const struct mc_perf_record *record =
			&g_array_index(file->records, struct mc_perf_record, i);
		struct mc_perf_sample sample;
		struct mc_row row;

		mc_perf_tasks_play(tasks, record);
		if (record->type != PERF_RECORD_SAMPLE || !mc_perf_sample_parse(&sample, record))
			continue;
		mc_describe_access(profile, &row, sample.data_source);
		mc_profile_string(profile, mc_perf_task(tasks, sample.pid)->command);
	}
	mc_perf_tasks_free(tasks);
	return 0;
}

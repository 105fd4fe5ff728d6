// SPDX-License-Identifier: MIT
/* Reads any bytes as a perf.data file, and plays its records. */
#include "read/perf-data/perf-data.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
	g_autoptr(mc_perf_file_t) file = mc_perf_file_new(bytes, NULL);
	g_autoptr(mc_profile_t) profile = mc_profile_new(0);
	struct mc_mappings mappings;

	mc_mappings_init(&mappings);
	for (unsigned int i = 0; file && i < file->records->len; i++) {
		const struct mc_perf_record *record =
			&g_array_index(file->records, struct mc_perf_record, i);
		struct mc_perf_sample sample;
		struct mc_tags tags;

		mc_mappings_play(&mappings, record);
		if (record->type != PERF_RECORD_SAMPLE || !mc_perf_sample_parse(&sample, record))
			continue;
		mc_describe_access(profile, &tags, sample.data_source);
		mc_profile_string(profile, mc_mappings_task(&mappings, sample.pid)->task.command);
	}
	mc_mappings_clear(&mappings);
	return 0;
}

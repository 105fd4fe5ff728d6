# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	analysis/access/access.c analysis/access/access.h \
	analysis/access/data_source.c analysis/access/data_source.h \
	analysis/access/join.c analysis/access/join.h \
	analysis/access/perf_file.c analysis/access/perf_file.h \
	analysis/access/perf_record.c analysis/access/perf_record.h \
	analysis/access/places.c analysis/access/places.h \
	analysis/access/tasks.c analysis/access/tasks.h \
	analysis/output/text/accesses.c
libanalysis_la_LIBADD += libcommon.la
ANALYSIS_CFLAGS += $(COMPRESSION_CFLAGS)
EXTRA_DIST += tests/fuzz/fuzz_perf_data.c tests/perf_data.py

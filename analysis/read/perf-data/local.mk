# SPDX-License-Identifier: MIT
# Reads a perf.data file into rows of the access kind.

libanalysis_la_SOURCES += \
	analysis/read/perf-data/access.c analysis/read/perf-data/access.h \
	analysis/read/perf-data/data-source.c analysis/read/perf-data/data-source.h \
	analysis/read/perf-data/mappings.c analysis/read/perf-data/mappings.h \
	analysis/read/perf-data/perf-file.c analysis/read/perf-data/perf-file.h \
	analysis/read/perf-data/places.c analysis/read/perf-data/places.h
libanalysis_la_LIBADD += libcommon.la
ANALYSIS_CFLAGS += $(COMPRESSION_CFLAGS)
EXTRA_DIST += tests/fuzz/fuzz_perf_data.c tests/perf_data.py

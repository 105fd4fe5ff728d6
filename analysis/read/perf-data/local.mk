# SPDX-License-Identifier: MIT
# Reads a perf.data file into rows of the access kind.

libanalysis_la_SOURCES += \
	%D%/access.c %D%/data-source.c %D%/mappings.c %D%/perf-file.c %D%/perf-data.h \
	%D%/places.c
libanalysis_la_LIBADD += libcommon.la
ANALYSIS_CFLAGS += $(COMPRESSION_CFLAGS)
EXTRA_DIST += tests/fuzz/fuzz_perf_data.c tests/perf_data.py

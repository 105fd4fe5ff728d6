# SPDX-License-Identifier: MIT

ANALYSIS_CFLAGS += $(BABELTRACE_CFLAGS) $(COMPRESSION_CFLAGS)
ANALYSIS_LIBS += $(BABELTRACE_LIBS)
EXTRA_DIST += tests/fuzz/fuzz_perf_data.c tests/perf_data.py

libanalysis_la_SOURCES += \
	%D%/graph.c %D%/graph.h %D%/load.c %D%/load.h %D%/reader.c %D%/reader.h \
	%D%/salvage.c %D%/watch.c %D%/watch.h \
	%D%/aggregator/aggregator.c %D%/aggregator/aggregator.h %D%/aggregator/batches.c \
	%D%/aggregator/calls.c %D%/aggregator/coverage.c %D%/aggregator/descriptions.c \
	%D%/aggregator/held.c %D%/aggregator/image.c %D%/aggregator/image.h \
	%D%/aggregator/live-blocks.c %D%/aggregator/publish.c \
	%D%/aggregator/short-stacks.c %D%/aggregator/stack-map.c %D%/aggregator/table.c \
	%D%/aggregator/table.h %D%/aggregator/totals.c \
	%D%/decoders/events.c %D%/decoders/events.h %D%/decoders/kernel.c %D%/decoders/libc.c \
	%D%/decoders/memcaller.c \
	%D%/perf-data/access.c %D%/perf-data/data-source.c %D%/perf-data/mappings.c \
	%D%/perf-data/perf-data.h %D%/perf-data/perf-file.c %D%/perf-data/places.c \
	%D%/traces/folder.c %D%/traces/metadata.c %D%/traces/packets.c %D%/traces/traces.c \
	%D%/traces/traces.h

# SPDX-License-Identifier: MIT

ANALYSIS_CFLAGS += $(BABELTRACE_CFLAGS)
ANALYSIS_LIBS += $(BABELTRACE_LIBS)

libanalysis_la_SOURCES += \
	analysis/read/graph.c analysis/read/graph.h \
	analysis/read/live.c \
	analysis/read/load.c analysis/read/load.h \
	analysis/read/reader.c analysis/read/reader.h \
	analysis/read/salvage.c analysis/read/salvage.h \
	analysis/read/watch.c analysis/read/watch.h

libanalysis_la_SOURCES += \
	analysis/read/aggregator/aggregator.c analysis/read/aggregator/aggregator.h \
	analysis/read/aggregator/batches.c \
	analysis/read/aggregator/calls.c \
	analysis/read/aggregator/coverage.c \
	analysis/read/aggregator/descriptions.c \
	analysis/read/aggregator/held.c analysis/read/aggregator/held.h \
	analysis/read/aggregator/id-table.h \
	analysis/read/aggregator/image.c analysis/read/aggregator/image.h \
	analysis/read/aggregator/live-blocks.c analysis/read/aggregator/live-blocks.h \
	analysis/read/aggregator/peak.c \
	analysis/read/aggregator/publish.c \
	analysis/read/aggregator/short-stacks.c \
	analysis/read/aggregator/stack-map.c analysis/read/aggregator/stack-map.h \
	analysis/read/aggregator/table.c analysis/read/aggregator/table.h \
	analysis/read/aggregator/totals.c

libanalysis_la_SOURCES += \
	analysis/read/decoders/events.c analysis/read/decoders/events.h \
	analysis/read/decoders/kernel.c \
	analysis/read/decoders/libc.c \
	analysis/read/decoders/memcaller.c

libanalysis_la_SOURCES += \
	analysis/read/traces/folder.c analysis/read/traces/folder.h \
	analysis/read/traces/metadata.c analysis/read/traces/metadata.h \
	analysis/read/traces/packets.c analysis/read/traces/packets.h \
	analysis/read/traces/traces.c analysis/read/traces/traces.h

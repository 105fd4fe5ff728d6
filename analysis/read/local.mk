# SPDX-License-Identifier: MIT

ANALYSIS_CFLAGS += $(BABELTRACE_CFLAGS)
ANALYSIS_LIBS += $(BABELTRACE_LIBS)

libanalysis_la_SOURCES += \
	analysis/read/decoders/events.c analysis/read/decoders/events.h \
	analysis/read/decoders/kernel.c \
	analysis/read/decoders/libc.c \
	analysis/read/decoders/memcaller.c \
	analysis/read/graph.c analysis/read/graph.h \
	analysis/read/live.c \
	analysis/read/load.c analysis/read/load.h \
	analysis/read/naming.c analysis/read/naming.h \
	analysis/read/reader.c analysis/read/reader.h \
	analysis/read/salvage.c analysis/read/salvage.h \
	analysis/read/watch.c analysis/read/watch.h

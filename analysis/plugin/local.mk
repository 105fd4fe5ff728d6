# SPDX-License-Identifier: MIT

ANALYSIS_CFLAGS += $(BABELTRACE_CFLAGS)
ANALYSIS_LIBS += $(BABELTRACE_LIBS)

libanalysis_la_SOURCES += \
	analysis/plugin/load.h \
	analysis/plugin/naming.h \
	analysis/plugin/pipeline.c analysis/plugin/pipeline.h

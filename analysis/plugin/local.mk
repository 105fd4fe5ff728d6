# SPDX-License-Identifier: MIT

ANALYSIS_CFLAGS += $(BABELTRACE_CFLAGS)
ANALYSIS_LIBS += $(BABELTRACE_LIBS)

libanalysis_la_SOURCES += \
	analysis/plugin/events.c analysis/plugin/events.h \
	analysis/plugin/graph.c analysis/plugin/graph.h \
	analysis/plugin/kernel_events.c \
	analysis/plugin/libc_events.c \
	analysis/plugin/live.c \
	analysis/plugin/load.c analysis/plugin/load.h \
	analysis/plugin/naming.c analysis/plugin/naming.h \
	analysis/plugin/own_events.c \
	analysis/plugin/pipeline.c analysis/plugin/pipeline.h \
	analysis/plugin/reader.c analysis/plugin/reader.h \
	analysis/plugin/salvage.c analysis/plugin/salvage.h \
	analysis/plugin/spelling.c analysis/plugin/spelling.h \
	analysis/plugin/sink.c analysis/plugin/sink.h

plugin_LTLIBRARIES += babeltrace-plugin-memcaller.la
babeltrace_plugin_memcaller_la_SOURCES = analysis/plugin/plugin.c
babeltrace_plugin_memcaller_la_CFLAGS = $(AM_CFLAGS) $(ANALYSIS_CFLAGS)
babeltrace_plugin_memcaller_la_LIBADD = libanalysis.la
# GLib keeps pointers into the plugin, such as the names of its error domains.
babeltrace_plugin_memcaller_la_LDFLAGS = -module -avoid-version -no-undefined -Wl,-z,nodelete

dist_man_MANS += docs/man/memcaller-report.1 docs/man/babeltrace2-sink.memcaller.callers.7

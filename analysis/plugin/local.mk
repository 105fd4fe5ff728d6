# SPDX-License-Identifier: MIT

plugin_LTLIBRARIES += babeltrace-plugin-memcaller.la
babeltrace_plugin_memcaller_la_SOURCES = %D%/sink.c
babeltrace_plugin_memcaller_la_CFLAGS = $(AM_CFLAGS) $(ANALYSIS_CFLAGS)
babeltrace_plugin_memcaller_la_LIBADD = libanalysis.la
# GLib keeps pointers into the plugin, such as the names of its error domains.
babeltrace_plugin_memcaller_la_LDFLAGS = -module -avoid-version -no-undefined -Wl,-z,nodelete

dist_man_MANS += docs/man/memcaller-report.1 docs/man/babeltrace2-sink.memcaller.callers.7

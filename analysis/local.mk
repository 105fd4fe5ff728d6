# SPDX-License-Identifier: MIT
# One library holds the whole analysis; the plugin and the command both link it.

noinst_LTLIBRARIES += libanalysis.la
libanalysis_la_SOURCES =
libanalysis_la_CFLAGS = $(AM_CFLAGS) $(ANALYSIS_CFLAGS)
libanalysis_la_LIBADD = libcommon.la $(ANALYSIS_LIBS)

# Each folder adds its sources to libanalysis_la_SOURCES, and what they need to these.
ANALYSIS_CFLAGS = $(GLIB_CFLAGS)
ANALYSIS_LIBS = $(GLIB_LIBS) -lm

include analysis/model/local.mk
include analysis/read/local.mk
include analysis/explain/local.mk
include analysis/explain/findings/local.mk
include analysis/report/local.mk
include analysis/plugin/local.mk
include analysis/symbols/local.mk

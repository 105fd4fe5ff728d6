# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	analysis/report/callgrind.c \
	analysis/report/diff-json.c \
	analysis/report/export.c analysis/report/export.h \
	analysis/report/file.c analysis/report/file.h \
	analysis/report/folded.c \
	analysis/report/formats.h \
	analysis/report/json.c \
	analysis/report/options.c \
	analysis/report/pprof.c \
	analysis/report/report.c analysis/report/report.h
ANALYSIS_CFLAGS += $(JSON_C_CFLAGS) $(PROTOBUF_C_CFLAGS)
ANALYSIS_LIBS += $(JSON_C_LIBS) $(PROTOBUF_C_LIBS)

PPROF_CODEC = analysis/report/pprof.pb-c.c analysis/report/pprof.pb-c.h
nodist_libanalysis_la_SOURCES = $(PPROF_CODEC)
BUILT_SOURCES += $(PPROF_CODEC)
CLEANFILES += $(PPROF_CODEC)
EXTRA_DIST += analysis/report/pprof.proto

# A pattern rule makes all its targets in one run.
%.pb-c.c %.pb-c.h: %.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/$*.proto

include analysis/report/page/local.mk
include analysis/report/text/local.mk
include analysis/report/top/local.mk

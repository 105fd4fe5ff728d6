# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	%D%/callgrind.c %D%/export.c %D%/export.h %D%/file.c %D%/folded.c \
	%D%/json.c %D%/options.c %D%/pprof.c %D%/report.c %D%/report.h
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

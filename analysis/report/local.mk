# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += analysis/report/formats.c analysis/report/formats.h
libanalysis_la_SOURCES += analysis/report/json.c analysis/report/json.h
ANALYSIS_CFLAGS += $(JSON_C_CFLAGS)
ANALYSIS_LIBS += $(JSON_C_LIBS)
libanalysis_la_SOURCES += analysis/report/file.c analysis/report/file.h
libanalysis_la_SOURCES += \
	analysis/report/diff-json.c \
	analysis/report/pipeline.c analysis/report/pipeline.h \
	analysis/report/table.c analysis/report/table.h \
	analysis/report/terminal.c analysis/report/terminal.h
include analysis/report/exports.mk
libanalysis_la_SOURCES += analysis/report/kernel-phrases.c analysis/report/kernel-phrases.h

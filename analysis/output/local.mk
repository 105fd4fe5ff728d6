# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += analysis/output/formats.c analysis/output/formats.h
libanalysis_la_SOURCES += analysis/output/json.c analysis/output/json.h
ANALYSIS_CFLAGS += $(JSON_C_CFLAGS)
ANALYSIS_LIBS += $(JSON_C_LIBS)
libanalysis_la_SOURCES += analysis/output/file.c analysis/output/file.h
libanalysis_la_SOURCES += \
	analysis/output/names.c analysis/output/names.h \
	analysis/output/table.c analysis/output/table.h \
	analysis/output/terminal.c analysis/output/terminal.h \
	analysis/output/units.c analysis/output/units.h
include analysis/output/exports.mk
libanalysis_la_SOURCES += analysis/output/kernel_phrases.c analysis/output/kernel_phrases.h

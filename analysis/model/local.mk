# SPDX-License-Identifier: MIT

MODEL_SOURCES = \
	analysis/model/options.c analysis/model/options.h \
	analysis/model/profile.c analysis/model/profile.h \
	analysis/model/timeline.c analysis/model/timeline.h
libanalysis_la_SOURCES += $(MODEL_SOURCES)

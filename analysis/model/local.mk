# SPDX-License-Identifier: MIT

MODEL_SOURCES = \
	analysis/model/hash.h \
	analysis/model/metrics.c analysis/model/metrics.h \
	analysis/model/options.c analysis/model/options.h \
	analysis/model/profile.c analysis/model/profile.h \
	analysis/model/timeline.c analysis/model/timeline.h
libanalysis_la_SOURCES += $(MODEL_SOURCES)

# SPDX-License-Identifier: MIT

MODEL_SOURCES = \
	analysis/model/fold.c analysis/model/fold.h \
	analysis/model/options.h \
	analysis/model/order.c \
	analysis/model/origin.c \
	analysis/model/private.h \
	analysis/model/profile.c analysis/model/profile.h \
	analysis/model/row-store.c analysis/model/rows.h \
	analysis/model/timeline.c analysis/model/timeline.h
libanalysis_la_SOURCES += $(MODEL_SOURCES)

# SPDX-License-Identifier: MIT

MODEL_SOURCES = \
	analysis/model/fold.c analysis/model/fold.h \
	analysis/model/order.c \
	analysis/model/origin.c analysis/model/origin.h \
	analysis/model/profile.c analysis/model/profile.h \
	analysis/model/rows.c analysis/model/rows.h analysis/model/row-store.h \
	analysis/model/timeline.c analysis/model/timeline.h
libanalysis_la_SOURCES += $(MODEL_SOURCES) analysis/model/options.c analysis/model/options.h

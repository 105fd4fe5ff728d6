# SPDX-License-Identifier: MIT

MODEL_SOURCES = \
	%D%/fold.c %D%/fold.h %D%/options.h %D%/order.c %D%/origin.c %D%/private.h %D%/profile.c \
	%D%/profile.h %D%/row-store.c %D%/rows.h %D%/timeline.c

libanalysis_la_SOURCES += $(MODEL_SOURCES)

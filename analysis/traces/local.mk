# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	analysis/traces/ctf2.c \
	analysis/traces/folder.c analysis/traces/folder.h \
	analysis/traces/metadata.c analysis/traces/metadata.h \
	analysis/traces/notices.c analysis/traces/notices.h \
	analysis/traces/packets.c analysis/traces/packets.h \
	analysis/traces/traces.c analysis/traces/traces.h \
	analysis/traces/tsdl.c

# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	analysis/read/traces/folder.c analysis/read/traces/folder.h \
	analysis/read/traces/metadata.c analysis/read/traces/metadata.h \
	analysis/read/traces/packets.c analysis/read/traces/packets.h \
	analysis/read/traces/traces.c analysis/read/traces/traces.h

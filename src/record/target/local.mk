# SPDX-License-Identifier: MIT

librecord_la_SOURCES += \
	%D%/launch.c %D%/launch.h %D%/program.c %D%/program.h %D%/signals.c \
	%D%/trace-folder.c %D%/users-preload.c

# SPDX-License-Identifier: MIT

librecord_la_SOURCES += \
	src/record/target/launch.c src/record/target/launch.h \
	src/record/target/program.c src/record/target/program.h \
	src/record/target/signals.c src/record/target/signals.h \
	src/record/target/trace-folder.c src/record/target/trace-folder.h \
	src/record/target/users-preload.c

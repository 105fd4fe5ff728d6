# SPDX-License-Identifier: MIT
# For the command alone, so that the plugin doesn't need ncurses.

noinst_LTLIBRARIES += libtop.la
libtop_la_SOURCES = %D%/rates.c %D%/screen.c %D%/screen.h
libtop_la_CFLAGS = $(AM_CFLAGS) $(ANALYSIS_CFLAGS) $(NCURSES_CFLAGS)
libtop_la_LIBADD = $(NCURSES_LIBS)

# SPDX-License-Identifier: MIT

noinst_LTLIBRARIES += libmc-symbols.la
libmc_symbols_la_SOURCES = \
	analysis/model/gzip.c analysis/model/gzip.h \
	analysis/symbols/bundle.c analysis/symbols/bundle.h \
	analysis/symbols/debug-info.c analysis/symbols/debug-info.h \
	analysis/symbols/debuginfod.c analysis/symbols/debuginfod.h \
	analysis/symbols/demangle.c analysis/symbols/demangle.h \
	analysis/symbols/elf-file.c analysis/symbols/elf-file.h \
	analysis/symbols/function-names.c analysis/symbols/function-names.h \
	analysis/symbols/lines.c analysis/symbols/lines.h \
	analysis/symbols/package.c analysis/symbols/package.h \
	analysis/symbols/ranges.c analysis/symbols/ranges.h \
	analysis/symbols/search.c analysis/symbols/search.h \
	analysis/symbols/symbols.c analysis/symbols/symbols.h \
	analysis/symbols/symtab.c analysis/symbols/symtab.h
libmc_symbols_la_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(LIBDW_CFLAGS) $(COMPRESSION_CFLAGS)
libmc_symbols_la_LIBADD = $(GLIB_LIBS) $(LIBDW_LIBS) $(COMPRESSION_LIBS) $(DEMANGLER_LIBS)
libanalysis_la_LIBADD += libmc-symbols.la

# Prints the names at addresses, for comparing with other symbolizers.
check_PROGRAMS += tests/tools/symbolize
tests_tools_symbolize_SOURCES = tests/tools/symbolize.c $(libmc_symbols_la_SOURCES) $(MODEL_SOURCES)
tests_tools_symbolize_CFLAGS = $(libmc_symbols_la_CFLAGS) $(SANITIZE)
tests_tools_symbolize_LDADD = libcommon.la $(libmc_symbols_la_LIBADD)

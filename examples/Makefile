# SPDX-License-Identifier: MIT
# For a prefix that isn't a standard one: PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make

PACKAGE = memcaller-inline
CFLAGS = -O2 -g $(shell pkg-config --cflags $(PACKAGE))
LDLIBS = $(shell pkg-config --libs $(PACKAGE)) \
	-Wl,-rpath,$(shell pkg-config --variable=libdir $(PACKAGE))

PROGRAMS = app own-events pool

all: $(PROGRAMS)

own-events: PACKAGE = memcaller-tracepoints

clean:
	rm -f $(PROGRAMS)

.PHONY: all clean

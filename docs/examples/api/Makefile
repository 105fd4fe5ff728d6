# SPDX-License-Identifier: MIT
# make [WAY=memcaller-inline]; the default needs "memcaller run" to see the copies.

WAY = memcaller
CFLAGS = -O2 -g $(shell pkg-config --cflags $(WAY))
LDLIBS = $(shell pkg-config --libs $(WAY)) -Wl,-rpath,$(shell pkg-config --variable=libdir $(WAY))

pool: pool.c

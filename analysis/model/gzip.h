/* SPDX-License-Identifier: MIT */
#ifndef MC_MODEL_GZIP_H
#define MC_MODEL_GZIP_H

#include <glib.h>

GByteArray *mc_gzip(const void *data, size_t size);

/* The contents of one gzip member, with a NUL after them. NULL unless the checksum holds. */
char *mc_gunzip(const char *packed, size_t packed_size);

#endif /* MC_MODEL_GZIP_H */

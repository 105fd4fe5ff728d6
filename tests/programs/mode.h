/* SPDX-License-Identifier: MIT */
/* For programs whose first argument chooses what they do. */
#ifndef MODE_H
#define MODE_H

#include <string.h>

#define MODE_IS(name) (argc > 1 && !strcmp(argv[1], name))

#endif /* MODE_H */

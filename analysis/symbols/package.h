/* SPDX-License-Identifier: MIT */
/* A .dwp file, which packs a program's .dwo files. libdw reads these only from 0.191. */
#ifndef MC_PACKAGE_H
#define MC_PACKAGE_H

#include "symbols/elf-file.h"

/*
 * The split unit of a skeleton in `binary`, as a file of its own with its DWARF open; or NULL. It
 * points into both files. Its ranges lack the skeleton's base address.
 */
struct mc_elf_file *mc_package_unit(struct mc_elf_file *package, const struct mc_elf_file *binary,
				    Dwarf_Die *skeleton);

#endif

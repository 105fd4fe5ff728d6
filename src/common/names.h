/* SPDX-License-Identifier: MIT */
/* Names from a trace, made safe and short enough to show. The caller frees each result. */
#ifndef MC_COMMON_NAMES_H
#define MC_COMMON_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* Joins the names of identical functions that the compiler or linker folded into one. */
#define MC_FOLDED " or "

/* A function without its return type, template arguments, parameters and compiler suffixes. */
char *mc_short_function(const char *name);

/* The same for each of the functions that were folded into one. For g_strfreev(). */
char **mc_short_functions(const char *name);

/* True of a demangled name of C++, and not of one of Rust. */
bool mc_has_parameters(const char *name);

/* The columns that printable text takes in a terminal. */
size_t mc_text_width(const char *text);

/* Printable text cut to a width, by replacing its middle with "..". */
char *mc_elide(const char *text, size_t width);

/* The same, but a qualified name loses whole outer scopes instead, if that is enough. */
char *mc_elide_name(const char *text, size_t width);

/* The parts end with NULL. False for a NULL text. */
bool mc_contains_any(const char *text, const char *const *parts);

/* What follows the last slash. Points into the path. */
const char *mc_file_name(const char *path);

/* Valid UTF-8 on one line: invalid bytes and whatever a terminal would act on become \xNN. */
char *mc_printable(const char *text);

/* What stands in the place of a stack in some of the samplers' rows. See docs/sampling.md. */
#define MC_LOADING_LIBRARIES "[loading libraries]"
#define MC_LOST_SAMPLES "[lost samples]"
#define MC_OTHER_SYSTEM_CALLS "[other system calls]"
#define MC_UNRECORDED_PROCESSES "[unrecorded processes]"

#endif /* MC_COMMON_NAMES_H */

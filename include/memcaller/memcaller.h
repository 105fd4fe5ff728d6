/* SPDX-License-Identifier: MIT */
/* memcaller's API; see memcaller(3). With no recording, each function does nothing but its job. */
#ifndef MEMCALLER_MEMCALLER_H
#define MEMCALLER_MEMCALLER_H

#include <stddef.h>

#ifdef MEMCALLER_DISABLE
#include <memcaller/disabled.h>
#else

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Labels this thread's calls until the matching end. Scopes nest 32 deep, and a call belongs to the
 * innermost. The name is copied, up to 127 bytes.
 */
void memcaller_scope_begin(const char *name);
void memcaller_scope_end(void);

/*
 * For an allocator of your own. Its blocks may lie inside one from malloc. Note a block after it is
 * allocated, or NULL for a failure, and note its release before it can be handed out again.
 */
void memcaller_note_alloc(const void *block, size_t size);
void memcaller_note_free(const void *block);

/* For a copy routine of your own. */
void memcaller_note_copy(size_t size);

/* The originals, which are never recorded. */
void *memcaller_memcpy_notrace(void *to, const void *from, size_t size);
void *memcaller_memmove_notrace(void *to, const void *from, size_t size);
void *memcaller_mempcpy_notrace(void *to, const void *from, size_t size);
void *memcaller_memset_notrace(void *to, int byte, size_t size);
char *memcaller_strcpy_notrace(char *to, const char *from);
char *memcaller_strncpy_notrace(char *to, const char *from, size_t size);
char *memcaller_strcat_notrace(char *to, const char *from);
char *memcaller_strncat_notrace(char *to, const char *from, size_t size);

/* Keep these to blocks of their own: a recorded block that they release stays live in reports. */
void *memcaller_malloc_notrace(size_t size);
void *memcaller_calloc_notrace(size_t count, size_t size);
void *memcaller_realloc_notrace(void *block, size_t size);
void memcaller_free_notrace(void *block);

#ifdef __cplusplus
}
#endif

#endif /* MEMCALLER_DISABLE */
#endif /* MEMCALLER_MEMCALLER_H */

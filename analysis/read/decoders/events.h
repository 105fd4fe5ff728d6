/* SPDX-License-Identifier: MIT */
/*
 * The events that the reader understands. Each type lists its fields, and the member of struct
 * mc_event that each goes into. Their types are checked once for each event class, and their ranges
 * for each event.
 */
#ifndef MC_READ_DECODERS_EVENTS_H
#define MC_READ_DECODERS_EVENTS_H

#include <babeltrace2/babeltrace.h>

#include "read/aggregator/aggregator.h"

/* What a trace says of itself. */
struct mc_trace_info {
	uint64_t session;
	const char *host; /* these two are interned, or NULL */
	const char *program;
	int32_t pid;	/* with per-process buffers, else 0 */
	bool has_frees; /* memcaller:free is among its events */
};

struct mc_task {
	int32_t tid, pid;
	const char *name;
};

/* Only the members that its type lists are set. */
struct mc_event {
	const struct mc_event_type *type;
	const struct mc_trace_info *trace;
	const struct mc_moment *now;
	bool contradictory; /* set by the type's "take", which then leaves the event out */
	union {
		struct mc_call_event call;
		struct mc_totals_event totals;
		struct memcaller_string string;
		struct memcaller_batch batch;
		struct memcaller_block block;
		struct memcaller_recording recording;
		struct memcaller_process process;
		struct memcaller_process_end process_end;
		struct memcaller_module module;
		struct memcaller_notice notice;
		struct mc_task tasks[2];
	};
	const char *kind;
	uint64_t format, caller;
	struct mc_list build_id;

	/* Of LTTng's own events. An id is -1 if the event lacks it. */
	struct mc_task context;
	int32_t cpu_id;
	uint64_t members, memsz, result;
	bool is_pic, has_build_id;

	uint64_t numbers[2 * MEMCALLER_MAX_DEPTH + MEMCALLER_SIZE_BUCKETS]; /* those of its lists */
};

enum mc_field_type {
	MC_NUMBER, /* a negative one reads as its two's complement */
	MC_TEXT,
	MC_LIST, /* of unsigned numbers */
};

enum mc_field_scope {
	MC_IN_PAYLOAD,
	MC_IN_CONTEXT,
	MC_IN_PACKET,
	MC_SCOPE_COUNT
};

struct mc_field {
	const char *member;
	uint16_t offset, size;
	enum mc_field_type type;
	uint64_t room; /* the most that a number's member holds */

	const char *name; /* the member's last word if NULL; "a|b" takes the first that is there */
	uint64_t max;	  /* of the value or the length, which a list must have; 0 for any */
	bool optional;
	int8_t absent; /* what an optional number then reads as; a text is NULL */
	enum mc_field_scope scope;
};

/* clang-format off */
#define MEMBER(path) ((struct mc_event *)NULL)->path
#define FIELD(path, ...) {									\
	#path, offsetof(struct mc_event, path), sizeof(MEMBER(path)),				\
	_Generic(MEMBER(path), const char *: MC_TEXT, struct mc_list: MC_LIST, default: MC_NUMBER),	\
	.room = _Generic(MEMBER(path), bool: 1, uint8_t: UINT8_MAX, int32_t: INT32_MAX,		\
			 uint32_t: UINT32_MAX, default: UINT64_MAX), __VA_ARGS__ }
/* clang-format on */
#define CONTEXT(path, ...) FIELD(path, .optional = true, .scope = MC_IN_CONTEXT, __VA_ARGS__)

/* Where the events go, and what the decoders keep between them. */
struct mc_decoders {
	struct mc_aggregator *aggregator;
	struct mc_warnings *warnings;
	GHashTable *libc_processes;
	struct mc_kernel_state *kernel; /* made when first needed */
};

struct mc_event_type {
	const char *name;
	void (*take)(struct mc_decoders *decoders, struct mc_event *event);
	const struct mc_field *fields; /* ends with one that has no member */
	enum memcaller_kind kind;
	const char *op;
};

/* Each returns NULL for a name that isn't one of its own. */
const struct mc_event_type *mc_own_event_type(const char *name);
const struct mc_event_type *mc_libc_event_type(const char *name);
const struct mc_event_type *mc_kernel_event_type(const char *name);

/* Each enters what it was holding back for a later event, and frees its state. */
void mc_libc_finish(struct mc_decoders *decoders);
void mc_kernel_finish(struct mc_decoders *decoders);

/* The table ends with a type that has no name. */
const struct mc_event_type *mc_event_type_in(const struct mc_event_type *table, const char *name);

#define MC_MAX_FIELDS 64

/* Where a type's fields lie in one event class. */
struct mc_field_map {
	const struct mc_event_type *type;
	uint8_t scopes; /* a bit for each that is used */
	struct mc_field_place {
		uint32_t index;
		bool present, is_signed;
	} places[MC_MAX_FIELDS];
};

bool mc_field_map_find(struct mc_field_map *map, const struct mc_event_type *type,
		       const bt_event_class *class, GError **error);

/* Returns the name of the field that is out of range, or NULL. */
const char *mc_field_map_read(const struct mc_field_map *map, const bt_event *from,
			      struct mc_event *event);

#endif /* MC_READ_DECODERS_EVENTS_H */

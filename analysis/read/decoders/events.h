/* SPDX-License-Identifier: MIT */
/*
 * The events that the reader understands. Each type lists its fields; they are looked up and their
 * types checked once for each event class, and their ranges for each event.
 */
#ifndef MC_READ_DECODERS_EVENTS_H
#define MC_READ_DECODERS_EVENTS_H

#include <babeltrace2/babeltrace.h>

#include "read/aggregator/aggregator.h"

#define MC_MAX_FIELDS 64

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
	const char *name; /* "a|b" takes the first of them that the event has */
	enum mc_field_type type;
	uint64_t max;  /* of the value or the length; 0 for any */
	bool optional; /* then it reads as 0 or NULL when absent */
	enum mc_field_scope scope;
};

/* What is left out is 0: any number, required, in the payload. */
#define FIELD(...)                  \
	{                           \
		.name = __VA_ARGS__ \
	}

union mc_value {
	uint64_t number;
	const char *text;
	const bt_field *list;
};

/* What a trace says of itself. */
struct mc_trace_info {
	uint64_t session;
	const char *host; /* these two are interned, or NULL */
	const char *program;
	int32_t pid;	/* with per-process buffers, else 0 */
	bool has_frees; /* memcaller:free is among its events */
};

struct mc_event {
	const struct mc_event_type *type;
	const struct mc_trace_info *trace;
	const struct mc_moment *now;
	uint64_t present; /* a bit for each field */
	union mc_value values[MC_MAX_FIELDS];
};

/* For the functions that take an "event". */
#define NUMBER(field) (event->values[field].number)
#define TEXT(field) (event->values[field].text)
#define LIST(field) (event->values[field].list)

static inline bool mc_event_has(const struct mc_event *event, int field)
{
	return event->present >> field & 1;
}

/* Where the events go, and what the decoders keep between them. */
struct mc_decoders {
	struct mc_aggregator *aggregator;
	struct mc_libc_state *libc; /* these two are made when first needed */
	struct mc_kernel_state *kernel;
};

struct mc_event_type {
	const char *name;
	/* Returns false if the fields contradict each other. */
	bool (*take)(struct mc_decoders *decoders, const struct mc_event *event);
	const struct mc_field *fields; /* ends with one that has no name */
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

/* Where a type's fields lie in one event class. */
struct mc_field_map {
	const struct mc_event_type *type;
	uint64_t present;
	uint8_t scopes; /* a bit for each that is used */
	uint8_t field_count;
	struct mc_place {
		uint32_t index;
		bool is_signed;
	} places[MC_MAX_FIELDS];
};

bool mc_field_map_find(struct mc_field_map *layout, const struct mc_event_type *type,
		       const bt_event_class *class, GError **error);

/* Returns the field that is out of range, or NULL. */
const struct mc_field *mc_field_map_read(const struct mc_field_map *layout, const bt_event *from,
					 struct mc_event *event);

/* There must be room for the field's "max". Returns the length. */
size_t mc_list_read(const bt_field *list, uint64_t *numbers);
size_t mc_list_read_bytes(const bt_field *list, uint8_t bytes[UINT8_MAX]);

#endif /* MC_READ_DECODERS_EVENTS_H */

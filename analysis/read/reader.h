/* SPDX-License-Identifier: MIT */
/* Takes babeltrace2's messages, from any number of graphs, and makes one profile of them. */
#ifndef MC_READ_READER_H
#define MC_READ_READER_H

#include "read/decoders/events.h"

struct mc_reader {
	const struct mc_options *options;
	struct mc_profile *profile;
	struct mc_symbolizer *symbolizer;
	struct mc_aggregator *aggregator;
	struct mc_losses losses; /* its user may add warnings */
	struct mc_decoders decoders;
	GHashTable *bindings; /* by event class */
	char *recent_folder;
	uint64_t events, packets, bad_events;
	char *first_bad_event;
};

/* The options must outlive it. */
struct mc_reader *mc_reader_new(const struct mc_options *options);
void mc_reader_free(struct mc_reader *reader);

typedef struct mc_reader mc_reader_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mc_reader_t, mc_reader_free)

/* Takes the iterator's next messages. It sets the error only if the failure is its own. */
bt_message_iterator_next_status mc_reader_consume(struct mc_reader *reader,
						  bt_message_iterator *input, GError **error);

/* Tells of a trace's folder, for what is kept beside it: binaries and notices. */
void mc_reader_add_folder(struct mc_reader *reader, const char *folder);

/* Call it between graphs. */
void mc_reader_next_trace(struct mc_reader *reader);

/* Brings reader->profile up to date. While "running", more messages may follow. */
bool mc_reader_publish(struct mc_reader *reader, bool running, GError **error);

/* The finished profile, which is the caller's. The reader can then only be freed. */
struct mc_profile *mc_reader_finish(struct mc_reader *reader, GError **error);

#endif /* MC_READ_READER_H */

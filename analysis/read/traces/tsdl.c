// SPDX-License-Identifier: MIT
/*
 * Checks that the metadata's text is whole, and finds the layout of the packets. Only flat headers
 * of whole bytes are understood, which is what LTTng writes. Any other is left to babeltrace2.
 */
#include <string.h>

#include "read/traces/metadata.h"

#define MAX_NESTING 64
#define NS_PER_SECOND 1000000000

struct token {
	const char *start;
	size_t length; /* 0 at the end, which is never passed */
};

struct integer {
	uint64_t bits;
	uint64_t align_bits;
};

struct parser {
	struct mc_metadata *metadata;
	GHashTable *aliases;	    /* struct integer, by name */
	GHashTable *structs;	    /* the token after each one's opening brace, by name */
	const struct token *header; /* likewise */
	const struct token *context;
	bool contexts_differ;
};

static bool is(const struct token *token, const char *text)
{
	return token->length == strlen(text) && !memcmp(token->start, text, token->length);
}

/* Matches words that are separated by spaces. Returns the token after them, or NULL. */
static const struct token *match(const struct token *token, const char *words)
{
	for (; *words; token++) {
		size_t length = strcspn(words, " ");

		if (token->length != length || memcmp(token->start, words, length) != 0)
			return NULL;
		words += length + (words[length] == ' ');
	}
	return token;
}

static bool is_word(char letter)
{
	return g_ascii_isalnum(letter) || letter == '_' || letter == '.';
}

/* NULL if it never ends. */
static const char *end_of_token(const char *text)
{
	const char *end = text + 1;

	if (is_word(*text)) {
		while (is_word(*end))
			end++;
	} else if (*text == '"') {
		for (; *end && *end != '"'; end++)
			end += end[0] == '\\' && end[1];
		return *end ? end + 1 : NULL;
	} else if (text[0] == '/' && text[1] == '*') {
		end = strstr(text + 2, "*/");
		return end ? end + 2 : NULL;
	} else if (text[0] == '/' && text[1] == '/') {
		return text + strcspn(text, "\n");
	}
	return end;
}

static bool split(GArray *tokens, const char *text, GError **error)
{
	int depth = 0;
	char last = ';';

	for (const char *end; *text; text = end) {
		end = end_of_token(text);
		if (!end)
			return mc_fail(error, "is cut short, in a comment or a string");
		if (g_ascii_isspace(*text) || (*text == '/' && end - text > 1))
			continue;
		depth += (*text == '{') - (*text == '}');
		if (depth < 0 || depth > MAX_NESTING || !g_ascii_isprint(*text))
			return mc_fail(error, "is damaged: its text is not TSDL");
		last = *text;
		g_array_append_vals(tokens, &(struct token){ text, end - text }, 1);
	}
	if (depth || last != ';' || !tokens->len)
		return mc_fail(error, "is cut short, in the middle of a declaration");
	return true;
}

/* From inside a block to the token after its closing brace. */
static const struct token *leave_block(const struct token *token)
{
	for (int depth = 1; depth; token++)
		depth += (*token->start == '{') - (*token->start == '}');
	return token;
}

/* The token after the words, where they start a statement of the block itself. Or NULL. */
static const struct token *find(const struct token *token, const char *words)
{
	while (!is(token, "}")) {
		const struct token *found = match(token, words);

		if (found)
			return found;
		while (!is(token, ";") && !is(token, "}"))
			token = is(token, "{") ? leave_block(token + 1) : token + 1;
		token += is(token, ";");
	}
	return NULL;
}

static uint64_t find_number(const struct token *block, const char *words, uint64_t otherwise)
{
	const struct token *value = find(block, words);

	if (value && is(value, "-"))
		return -g_ascii_strtoull(value[1].start, NULL, 0);
	return value ? g_ascii_strtoull(value->start, NULL, 0) : otherwise;
}

static struct integer read_integer(const struct token *block)
{
	uint64_t bits = find_number(block, "size =", 0);

	/* An order of its own would need more than this reader knows. */
	if (find(block, "byte_order =") && !find(block, "byte_order = native"))
		bits = 0;
	return (struct integer){ bits, find_number(block, "align =", 8) };
}

static char *join(const struct token *token, const struct token *end)
{
	GString *text = g_string_new(NULL);

	for (; token < end; token++)
		g_string_append_c(g_string_append_len(text, token->start, token->length), ' ');
	return g_string_free(text, false);
}

static const struct token *end_of_words(const struct token *token)
{
	while (is_word(*token->start))
		token++;
	return token;
}

static void take_alias(struct parser *parser, const struct token *block)
{
	const struct token *name = match(leave_block(block), ": =");
	struct integer integer = read_integer(block);

	if (name)
		g_hash_table_insert(parser->aliases, join(name, end_of_words(name)),
				    g_memdup2(&integer, sizeof(integer)));
}

/* The inside of the struct that starts at the token, named or not; or NULL. */
static const struct token *struct_body(const struct parser *parser, const struct token *token)
{
	g_autofree char *name = NULL;

	if (!token || !is(token, "struct"))
		return NULL;
	if (is(token + 1, "{"))
		return token + 2;
	name = join(token + 1, token + 2);
	return g_hash_table_lookup(parser->structs, name);
}

static void take_trace(struct parser *parser, const struct token *block)
{
	const struct token *uuid = find(block, "uuid =");

	if (uuid && uuid->length == MC_UUID_TEXT + 1)
		memcpy(parser->metadata->uuid, uuid->start + 1, MC_UUID_TEXT - 1);
	parser->metadata->big_endian =
		find(block, "byte_order = be") || find(block, "byte_order = network");
	parser->header = struct_body(parser, find(block, "packet.header : ="));
}

static void take_clock(struct parser *parser, const struct token *block)
{
	uint64_t offset = find_number(block, "offset_s =", 0) * NS_PER_SECOND;

	if (find_number(block, "freq =", NS_PER_SECOND) == NS_PER_SECOND)
		offset += find_number(block, "offset =", 0);
	parser->metadata->clock_offset_ns = offset;
}

static bool same_block(const struct token *a, const struct token *b)
{
	g_autofree char *left = a && b && a != b ? join(a, leave_block(a)) : NULL;
	g_autofree char *right = left ? join(b, leave_block(b)) : NULL;

	return a == b || (left && !strcmp(left, right));
}

static void take_stream(struct parser *parser, const struct token *block)
{
	const struct token *context = struct_body(parser, find(block, "packet.context : ="));
	uint64_t id = find_number(block, "id =", 0);

	if (parser->metadata->stream_ids->len && !parser->contexts_differ)
		parser->contexts_differ = !same_block(parser->context, context);
	parser->context = context;
	g_array_append_val(parser->metadata->stream_ids, id);
}

static void take_declarations(struct parser *parser, const struct token *token)
{
	for (const struct token *block; token->length;) {
		if ((block = match(token, "typealias integer {")))
			take_alias(parser, block);
		else if ((block = match(token, "trace {")))
			take_trace(parser, block);
		else if ((block = match(token, "clock {")))
			take_clock(parser, block);
		else if ((block = match(token, "stream {")))
			take_stream(parser, block);
		else if (is(token, "struct") && is_word(*token[1].start) && is(token + 2, "{"))
			g_hash_table_insert(parser->structs, join(token + 1, token + 2),
					    (void *)(token + 3));
		token = is(token, "{") ? leave_block(token + 1) : token + 1;
	}
}

struct member {
	const struct token *name;
	struct integer integer;
	uint64_t count;
};

/* Returns the next member's first token, or NULL if this one isn't made of whole integers. */
static const struct token *read_member(const struct parser *parser, const struct token *token,
				       struct member *member)
{
	const struct token *block = match(token, "integer {");
	const struct token *first = block ? leave_block(block) : token, *end = end_of_words(first);
	g_autofree char *type = end > first ? join(first, end - 1) : NULL;
	const struct integer *alias = type ? g_hash_table_lookup(parser->aliases, type) : NULL;
	const struct integer *integer = &member->integer;

	if (!type || (!block && !alias))
		return NULL;
	*member = (struct member){ end - 1, block ? read_integer(block) : *alias, 1 };
	if (is(end, "[") && g_ascii_isdigit(*end[1].start) && is(end + 2, "]")) {
		member->count = g_ascii_strtoull(end[1].start, NULL, 0);
		end += 3;
	}
	if (!integer->bits || integer->bits > 64 || integer->bits % 8 || !integer->align_bits ||
	    integer->align_bits > 64 || member->count > MC_MAX_HEADER_SIZE)
		return NULL;
	return match(end, ";");
}

/* In bits; 0 for a struct that isn't understood. */
static uint64_t alignment_of(const struct parser *parser, const struct token *token)
{
	uint64_t align_bits = 8;
	struct member member;

	while (token && !is(token, "}")) {
		token = read_member(parser, token, &member);
		if (token)
			align_bits = MAX(align_bits, member.integer.align_bits);
	}
	return token && match(token, "} ;") ? align_bits : 0;
}

static bool lay_out(const struct parser *parser, const struct token *token, unsigned int *offset)
{
	static const char *const names[MC_PACKET_FIELD_COUNT] = {
		"magic",	"stream_id",   "timestamp_begin",  "timestamp_end",
		"content_size", "packet_size", "events_discarded", "packet_seq_num",
	};
	uint64_t align_bits = alignment_of(parser, token);
	struct member member;

	if (!align_bits)
		return false;
	*offset = mc_align_up(*offset, align_bits);
	while (*offset <= MC_MAX_HEADER_SIZE && (token = read_member(parser, token, &member))) {
		*offset = mc_align_up(*offset, member.integer.align_bits);
		for (int field = 0; field < MC_PACKET_FIELD_COUNT; field++) {
			if (is(member.name, names[field]) && member.count == 1)
				parser->metadata->places[field] =
					(struct mc_packet_place){ *offset,
								  member.integer.bits / 8 };
		}
		*offset += member.count * member.integer.bits / 8;
	}
	return *offset <= MC_MAX_HEADER_SIZE;
}

bool mc_tsdl_parse(struct mc_metadata *metadata, const char *text, GError **error)
{
	g_autoptr(GHashTable) aliases =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) structs =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) tokens = g_array_new(false, false, sizeof(struct token));
	struct parser parser = { .metadata = metadata, .aliases = aliases, .structs = structs };
	unsigned int size = 0;

	if (!split(tokens, text, error))
		return false;
	g_array_append_vals(tokens, &(struct token){ "", 0 }, 1);
	take_declarations(&parser, (const struct token *)tokens->data);
	if (!parser.contexts_differ && lay_out(&parser, parser.header, &size) &&
	    lay_out(&parser, parser.context, &size))
		metadata->header_size = size;
	return true;
}

// SPDX-License-Identifier: MIT
/* pprof's format: a gzipped protocol buffer. */
#include "analysis/report/pprof.pb-c.h"
#include "model/gzip.h"
#include "report/export.h"
#include "report/formats.h"
#include "common/names.h"

#define LABEL_LIMIT 4

struct builder {
	const GArray *columns;
	/* Owns every message and its arrays. */
	GPtrArray *memory;
	GPtrArray *samples, *mappings, *locations, *functions, *strings;
	GHashTable *string_numbers;
	/* Ids, by keys made of two 32-bit numbers. */
	GHashTable *mapping_ids, *location_ids, *function_ids;
};

static void *allocate(struct builder *builder, size_t size)
{
	void *block = g_malloc0(size);

	g_ptr_array_add(builder->memory, block);
	return block;
}

static void *new_message(struct builder *builder, const ProtobufCMessageDescriptor *type)
{
	void *message = allocate(builder, type->sizeof_message);

	protobuf_c_message_init(type, message);
	return message;
}

static int64_t string_number(struct builder *builder, const char *text)
{
	char *printable;
	void *number;

	/* Printable text maps to itself, so a hit needs no escaping. */
	if (g_hash_table_lookup_extended(builder->string_numbers, text ?: "", NULL, &number))
		return GPOINTER_TO_UINT(number);
	printable = mc_printable(text ?: "");
	g_ptr_array_add(builder->memory, printable);
	if (!g_hash_table_lookup_extended(builder->string_numbers, printable, NULL, &number)) {
		number = GUINT_TO_POINTER(builder->strings->len);
		g_hash_table_insert(builder->string_numbers, printable, number);
		g_ptr_array_add(builder->strings, printable);
	}
	return GPOINTER_TO_UINT(number);
}

static uint64_t find_id(GHashTable *ids, uint32_t first, uint32_t second)
{
	uint64_t key = (uint64_t)second << 32 | first;

	return GPOINTER_TO_UINT(g_hash_table_lookup(ids, &key));
}

static uint64_t add_id(GHashTable *ids, uint32_t first, uint32_t second)
{
	uint64_t key = (uint64_t)second << 32 | first;
	unsigned int id = g_hash_table_size(ids) + 1;

	g_hash_table_insert(ids, g_memdup2(&key, sizeof(key)), GUINT_TO_POINTER(id));
	return id;
}

/* A mapping of the whole address space tells pprof that addresses are the file's own. */
static uint64_t mapping_id(struct builder *builder, const struct mc_module *module)
{
	uint64_t id = module ? find_id(builder->mapping_ids, module->id, 0) : 0;
	Pprof__Mapping *mapping;

	if (id || !module)
		return id;
	mapping = new_message(builder, &pprof__mapping__descriptor);
	mapping->id = add_id(builder->mapping_ids, module->id, 0);
	mapping->memory_limit = UINT64_MAX;
	mapping->filename = string_number(builder, module->path);
	mapping->build_id = string_number(builder, module->build_id);
	/* Or else pprof would take names from whatever file has the path now. */
	mapping->has_functions = mapping->has_filenames = true;
	mapping->has_line_numbers = mapping->has_inline_frames = true;
	g_ptr_array_add(builder->mappings, mapping);
	return mapping->id;
}

static uint64_t function_id(struct builder *builder, const struct mc_frame *frame)
{
	g_autofree char *text = mc_export_frame_name(frame);
	int64_t name = string_number(builder, text), file = string_number(builder, frame->file);
	uint64_t id = find_id(builder->function_ids, name, file);
	Pprof__Function *function;

	if (id)
		return id;
	function = new_message(builder, &pprof__function__descriptor);
	function->id = add_id(builder->function_ids, name, file);
	function->name = name;
	/* When the two names are equal, pprof drops the brackets, which tell Rust's names apart. */
	function->system_name = strstr(text, "::") && mc_has_parameters(text) ? name : 0;
	function->filename = file;
	g_ptr_array_add(builder->functions, function);
	return function->id;
}

/* A location is one address: the inlined frames there, and the function that holds them. */
static uint64_t add_location(struct builder *builder, const struct mc_frame *const *frames,
			     uint32_t count, uint64_t id)
{
	Pprof__Location *location = new_message(builder, &pprof__location__descriptor);

	location->id = id;
	location->mapping_id = mapping_id(builder, frames[0]->module);
	location->address = frames[0]->offset;
	location->n_lines = count;
	location->lines = allocate(builder, count * sizeof(void *));
	for (uint32_t i = 0; i < count; i++) {
		location->lines[i] = new_message(builder, &pprof__line__descriptor);
		location->lines[i]->function_id = function_id(builder, frames[i]);
		location->lines[i]->line = frames[i]->line;
	}
	g_ptr_array_add(builder->locations, location);
	return id;
}

static uint64_t location_id(struct builder *builder, const struct mc_frame *const *frames,
			    uint32_t first_id, uint32_t count)
{
	return find_id(builder->location_ids, first_id, count)
		       ?: add_location(builder, frames, count,
				       add_id(builder->location_ids, first_id, count));
}

static void add_stack(struct builder *builder, Pprof__Sample *sample, const struct mc_row *row)
{
	const struct mc_stack *stack = row->stack;

	sample->location_ids = allocate(builder, MAX(stack->depth, 1) * sizeof(uint64_t));
	for (uint32_t first = 0, last = 0; last < stack->depth; last++) {
		if (stack->frames[last]->inlined && last + 1 < stack->depth)
			continue;
		sample->location_ids[sample->n_location_ids++] = location_id(
			builder, stack->frames + first, stack->frames[first]->id, last - first + 1);
		first = last + 1;
	}
	if (!stack->depth) {
		const struct mc_frame nowhere = { .function = mc_export_no_stack_name(row) };
		const struct mc_frame *frames[] = { &nowhere };

		sample->location_ids[sample->n_location_ids++] =
			location_id(builder, frames, UINT32_MAX - row->overflow, 1);
	}
}

static void add_label(struct builder *builder, Pprof__Sample *sample, const char *key,
		      const char *text)
{
	Pprof__Label *label;

	if (!text)
		return;
	label = new_message(builder, &pprof__label__descriptor);
	label->key = string_number(builder, key);
	label->text = string_number(builder, text);
	sample->labels[sample->n_labels++] = label;
}

/* The op is a label and no frame, so that pprof's "flat" cost is the caller's. */
static void add_sample(struct builder *builder, const struct mc_row *row)
{
	Pprof__Sample *sample = new_message(builder, &pprof__sample__descriptor);
	const GArray *columns = builder->columns;

	add_stack(builder, sample, row);
	sample->n_values = columns->len;
	sample->values = allocate(builder, columns->len * sizeof(int64_t));
	for (unsigned int i = 0; i < columns->len; i++) {
		uint64_t value = mc_column_value(&g_array_index(columns, struct mc_column, i), row);

		sample->values[i] = MIN(value, INT64_MAX);
	}
	sample->labels = allocate(builder, LABEL_LIMIT * sizeof(void *));
	add_label(builder, sample, "op", row->op);
	add_label(builder, sample, "scope", row->scope);
	add_label(builder, sample, "level", row->level);
	add_label(builder, sample, "estimated", row->estimated ? "true" : NULL);
	g_ptr_array_add(builder->samples, sample);
}

static void describe_columns(struct builder *builder, Pprof__Profile *message)
{
	static const char *const units[] = {
		[MC_UNIT_COUNT] = "count",
		[MC_UNIT_BYTES] = "bytes",
		[MC_UNIT_NS] = "nanoseconds",
		[MC_UNIT_CYCLES] = "cycles",
	};

	message->n_sample_types = builder->columns->len;
	message->sample_types = allocate(builder, builder->columns->len * sizeof(void *));
	for (unsigned int i = 0; i < builder->columns->len; i++) {
		const struct mc_column *column =
			&g_array_index(builder->columns, struct mc_column, i);
		Pprof__ValueType *type = new_message(builder, &pprof__value_type__descriptor);
		g_autofree char *name = mc_column_name(column);

		type->type = string_number(builder, name);
		type->unit = string_number(builder, units[mc_metrics[column->metric].unit]);
		message->sample_types[i] = type;
		if (!i)
			message->default_sample_type = type->type;
	}
}

static void describe_recording(struct builder *builder, Pprof__Profile *message,
			       const struct mc_profile *profile)
{
	g_autoptr(GPtrArray) remarks = mc_export_remarks(profile);

	message->time_nanos = profile->begin_ns;
	message->duration_nanos = profile->end_ns - profile->begin_ns;
	message->n_comments = remarks->len;
	message->comments = allocate(builder, remarks->len * sizeof(int64_t));
	for (unsigned int i = 0; i < remarks->len; i++)
		message->comments[i] = string_number(builder, remarks->pdata[i]);
	/* pprof takes the first mapping for the program. */
	for (unsigned int i = 0; i < profile->modules->len; i++) {
		const struct mc_module *module = profile->modules->pdata[i];

		if (module->program)
			mapping_id(builder, module);
	}
}

static void write_message(const struct builder *builder, Pprof__Profile *message, FILE *out)
{
	g_autoptr(GByteArray) packed = NULL;
	g_autofree uint8_t *encoded = NULL;

	message->samples = (Pprof__Sample **)builder->samples->pdata;
	message->n_samples = builder->samples->len;
	message->mappings = (Pprof__Mapping **)builder->mappings->pdata;
	message->n_mappings = builder->mappings->len;
	message->locations = (Pprof__Location **)builder->locations->pdata;
	message->n_locations = builder->locations->len;
	message->functions = (Pprof__Function **)builder->functions->pdata;
	message->n_functions = builder->functions->len;
	message->strings = (char **)builder->strings->pdata;
	message->n_strings = builder->strings->len;
	encoded = g_malloc(pprof__profile__get_packed_size(message));
	packed = mc_gzip(encoded, pprof__profile__pack(message, encoded));
	fwrite(packed->data, 1, packed->len, out);
}

static guint hash_key(const void *key)
{
	return *(const uint64_t *)key * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

static GHashTable *new_ids(void)
{
	return g_hash_table_new_full(hash_key, g_int64_equal, g_free, NULL);
}

static void clear_builder(struct builder *builder)
{
	GPtrArray *arrays[] = { builder->samples,   builder->mappings, builder->locations,
				builder->functions, builder->strings,  builder->memory };

	g_hash_table_unref(builder->string_numbers);
	g_hash_table_unref(builder->mapping_ids);
	g_hash_table_unref(builder->location_ids);
	g_hash_table_unref(builder->function_ids);
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_ptr_array_unref(arrays[i]);
}

bool mc_write_pprof(const struct mc_profile *profile, const struct mc_options *options, FILE *out,
		    GError **error)
{
	g_autoptr(GArray) columns = mc_export_columns(profile, options, error);
	Pprof__Profile message = PPROF__PROFILE__INIT;
	struct builder builder;

	if (!columns)
		return false;
	builder = (struct builder){
		.columns = columns,
		.memory = g_ptr_array_new_with_free_func(g_free),
		.samples = g_ptr_array_new(),
		.mappings = g_ptr_array_new(),
		.locations = g_ptr_array_new(),
		.functions = g_ptr_array_new(),
		.strings = g_ptr_array_new(),
		.string_numbers = g_hash_table_new(g_str_hash, g_str_equal),
		.mapping_ids = new_ids(),
		.location_ids = new_ids(),
		.function_ids = new_ids(),
	};
	/* The format wants the empty string first. */
	string_number(&builder, "");
	describe_columns(&builder, &message);
	describe_recording(&builder, &message, profile);
	for (unsigned int i = 0; i < profile->rows->len; i++)
		if (mc_export_wants(columns, mc_profile_row(profile, i)))
			add_sample(&builder, mc_profile_row(profile, i));
	write_message(&builder, &message, out);
	clear_builder(&builder);
	return true;
}

// SPDX-License-Identifier: MIT
/*
 * pprof's format: a gzipped protocol buffer. Messages that follow one another read as one, so each
 * sample, location and function is encoded as a profile of its own as soon as it is known.
 */
#include "analysis/report/pprof.pb-c.h"
#include "common/names.h"
#include "model/gzip.h"
#include "report/export.h"

#define LABEL_LIMIT 4

/* The latest location whose innermost frame is a certain one. */
struct location {
	uint32_t id;
	uint32_t frame_count;
};

struct builder {
	const struct mc_profile *profile;
	const struct mc_columns *columns;
	GString *encoded;
	struct mc_string_table strings;
	struct mc_string_table functions; /* each its name and its file */
	bool *mapped;			  /* by module */
	struct location *locations;	  /* by frame, and then the two for no stack */
	uint32_t location_count;
	GPtrArray *frames;    /* the present sample's */
	GArray *location_ids; /* likewise */
};

#define PART(...) \
	(&(Pprof__Profile){ PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor), __VA_ARGS__ })

static void encode(struct builder *builder, const Pprof__Profile *part)
{
	size_t start = builder->encoded->len;

	g_string_set_size(builder->encoded, start + pprof__profile__get_packed_size(part));
	pprof__profile__pack(part, (uint8_t *)builder->encoded->str + start);
}

static int64_t string_id(struct builder *builder, const char *text)
{
	return mc_string_id(&builder->strings, mc_shown(text));
}

/* A mapping of the whole address space tells pprof that addresses are the file's own. */
static uint64_t mapping_id(struct builder *builder, const struct mc_module *module)
{
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	if (!module || builder->mapped[module->id])
		return module ? module->id + 1 : 0;
	builder->mapped[module->id] = true;
	mapping.id = module->id + 1;
	mapping.memory_limit = UINT64_MAX;
	mapping.filename = string_id(builder, module->path);
	mapping.build_id = string_id(builder, module->build_id);
	/* Or else pprof would take names from whatever file has the path now. */
	mapping.has_functions = mapping.has_filenames = true;
	mapping.has_line_numbers = mapping.has_inline_frames = true;
	encode(builder, PART(.n_mappings = 1, .mappings = (Pprof__Mapping *[]){ &mapping }));
	return mapping.id;
}

static uint64_t function_id(struct builder *builder, const struct mc_frame *frame)
{
	unsigned int known = builder->functions.count;
	const char *text = mc_export_frame_name(frame);
	Pprof__Function function = PPROF__FUNCTION__INIT;

	function.name = string_id(builder, text);
	function.filename = string_id(builder, frame->file);
	function.id =
		1 + mc_string_id(&builder->functions, mc_label("%s\n%s", text, frame->file ?: ""));
	if (function.id <= known)
		return function.id;
	/* When the two names are equal, pprof drops the brackets, which tell Rust's names apart. */
	function.system_name = strstr(text, "::") && mc_has_parameters(text) ? function.name : 0;
	encode(builder, PART(.n_functions = 1, .functions = (Pprof__Function *[]){ &function }));
	return function.id;
}

/* A location is one address: the inlined frames there, and the function that holds them. */
static uint32_t new_location(struct builder *builder, const struct mc_frame *const *frames,
			     uint32_t count)
{
	g_autofree Pprof__Line *lines = g_new(Pprof__Line, count);
	g_autofree Pprof__Line **pointers = g_new(Pprof__Line *, count);
	Pprof__Location location = PPROF__LOCATION__INIT;

	location.id = ++builder->location_count;
	location.mapping_id = mapping_id(builder, frames[0]->module);
	location.address = frames[0]->offset;
	location.n_lines = count;
	location.lines = pointers;
	for (uint32_t i = 0; i < count; i++) {
		pprof__line__init(pointers[i] = &lines[i]);
		lines[i].function_id = function_id(builder, frames[i]);
		lines[i].line = frames[i]->line;
	}
	encode(builder, PART(.n_locations = 1, .locations = (Pprof__Location *[]){ &location }));
	return location.id;
}

static void add_stack(struct builder *builder, Pprof__Sample *sample, const struct mc_row *row)
{
	struct mc_frame nowhere = { .function = mc_export_no_stack_name(row),
				    .id = builder->profile->frames->len + row->tags->overflow };
	const struct mc_frame *const *frames;
	uint32_t depth;

	mc_stack_frames(builder->profile, row->stack.node, builder->frames);
	if (!row->stack.node)
		g_ptr_array_add(builder->frames, &nowhere);
	frames = (const struct mc_frame *const *)builder->frames->pdata;
	depth = builder->frames->len;
	sample->location_ids = (uint64_t *)g_array_set_size(builder->location_ids, depth)->data;
	for (uint32_t first = 0, end = 1; end <= depth; end++) {
		struct location *location = &builder->locations[frames[first]->id];

		if (frames[end - 1]->inlined && end < depth)
			continue;
		if (location->frame_count != end - first)
			*location = (struct location){
				new_location(builder, frames + first, end - first), end - first
			};
		sample->location_ids[sample->n_location_ids++] = location->id;
		first = end;
	}
}

/* The op is a label and no frame, so that pprof's "flat" cost is the caller's. */
static void add_sample(struct builder *builder, const struct mc_row *row)
{
	const char *texts[LABEL_LIMIT][2] = {
		{ "op", row->tags->op },
		{ "scope", row->tags->scope },
		{ "level", row->tags->level },
		{ "estimated", row->estimated ? "true" : NULL },
	};
	int64_t values[MEMCALLER_KIND_COUNT * MC_METRIC_COUNT];
	Pprof__Label labels[LABEL_LIMIT], *pointers[LABEL_LIMIT];
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	add_stack(builder, &sample, row);
	sample.n_values = builder->columns->count;
	sample.values = values;
	for (unsigned int i = 0; i < sample.n_values; i++)
		values[i] = MIN(mc_column_value(&builder->columns->items[i], row), INT64_MAX);
	sample.labels = pointers;
	for (int i = 0; i < LABEL_LIMIT; i++) {
		if (!texts[i][1])
			continue;
		pprof__label__init(pointers[sample.n_labels++] = &labels[i]);
		labels[i].key = mc_string_id(&builder->strings, texts[i][0]);
		labels[i].text = string_id(builder, texts[i][1]);
	}
	encode(builder, PART(.n_samples = 1, .samples = (Pprof__Sample *[]){ &sample }));
}

static void describe_columns(struct builder *builder)
{
	for (unsigned int i = 0; i < builder->columns->count; i++) {
		const struct mc_column *column = &builder->columns->items[i];
		Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

		type.type = string_id(builder, mc_column_name(column));
		type.unit = string_id(builder, mc_unit_names[mc_metrics[column->metric].unit]);
		encode(builder,
		       PART(.n_sample_types = 1, .sample_types = (Pprof__ValueType *[]){ &type },
			    .default_sample_type = i ? 0 : type.type));
	}
}

static void describe_recording(struct builder *builder, const struct mc_profile *profile)
{
	g_autoptr(GPtrArray) remarks = mc_export_remarks(profile);

	encode(builder, PART(.time_nanos = profile->begin_ns,
			     .duration_nanos = profile->end_ns - profile->begin_ns));
	mc_for_each(const char, remark, remarks)
		encode(builder,
		       PART(.n_comments = 1, .comments = &(int64_t){ string_id(builder, remark) }));
	/* pprof takes the first mapping for the program. */
	mc_for_each(const struct mc_module, module, profile->modules)
		if (module->program)
			mapping_id(builder, module);
}

void mc_write_pprof(const struct mc_profile *profile, const struct mc_options *options, FILE *out)
{
	struct mc_columns columns = mc_export_columns(profile, options);
	g_autoptr(GString) encoded = g_string_new(NULL);
	g_autofree bool *mapped = mc_side_table(profile->modules, sizeof(bool));
	g_autoptr(GPtrArray) frames = g_ptr_array_new();
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint64_t));
	g_autoptr(GByteArray) packed = NULL;
	struct builder builder = { profile,	     &columns,	       encoded,
				   .mapped = mapped, .frames = frames, .location_ids = ids };

	builder.locations = g_new0(struct location, profile->frames->len + 2);
	/* The format wants the empty string first. */
	string_id(&builder, "");
	describe_columns(&builder);
	describe_recording(&builder, profile);
	mc_for_each_row(row, profile->rows)
		if (mc_export_wants(&columns, row))
			add_sample(&builder, row);
	encode(&builder, PART(.n_strings = builder.strings.count,
			      .strings = (char **)builder.strings.strings));
	packed = mc_gzip(encoded->str, encoded->len);
	fwrite(packed->data, 1, packed->len, out);
	g_free(builder.locations);
	mc_string_table_clear(&builder.strings);
	mc_string_table_clear(&builder.functions);
}

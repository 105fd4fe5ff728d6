// SPDX-License-Identifier: MIT
#include "common/hash.h"
#include "model/private.h"

/* A report on a whole fleet must stay readable. */
#define MAX_WARNINGS 100

static guint hash_module(const void *key)
{
	const struct mc_module *module = key;

	return mc_hash_pointer(0, module->build_id ?: module->path);
}

static gboolean same_module(const void *left, const void *right)
{
	const struct mc_module *a = left, *b = right;

	if (a->build_id || b->build_id)
		return a->build_id == b->build_id;
	return a->path == b->path && a->file_size == b->file_size && a->kernel == b->kernel &&
	       a->file_mtime_ns == b->file_mtime_ns && a->machine == b->machine;
}

static void free_module(void *module)
{
	g_slist_free(((struct mc_module *)module)->other_paths);
	g_free(module);
}

MC_DEFINE_KEY(frame, offsetof(struct mc_frame, origin))
MC_DEFINE_KEY(thread, offsetof(struct mc_thread, tid) + sizeof(int32_t))
MC_DEFINE_KEY(tags, offsetof(struct mc_tags, id))

struct mc_profile *mc_profile_new(unsigned int split)
{
	struct mc_profile *profile = g_new0(struct mc_profile, 1);

	profile->rows = g_ptr_array_new();
	profile->modules = g_ptr_array_new_with_free_func(free_module);
	profile->frames = g_ptr_array_new_with_free_func(g_free);
	profile->tags = g_ptr_array_new_with_free_func(g_free);
	profile->processes = g_ptr_array_new_with_free_func(g_free);
	profile->threads = g_ptr_array_new_with_free_func(g_free);
	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
		profile->rows_of[kind] = g_ptr_array_new();
	profile->other_rows = g_ptr_array_new();
	profile->findings = g_array_new(false, true, sizeof(struct mc_finding));
	profile->blocks = g_array_new(false, true, sizeof(struct mc_block));
	mc_stack_tree_init(&profile->tree);
	profile->store = mc_row_store_new();
	profile->complete = profile->exact = true;
	profile->split = split;
	profile->interned.strings = g_string_chunk_new(1 << 16);
	profile->interned.modules = g_hash_table_new(hash_module, same_module);
	profile->interned.frames = g_hash_table_new(hash_frame, same_frame);
	profile->interned.threads = g_hash_table_new(hash_thread, same_thread);
	profile->interned.tags = g_hash_table_new(hash_tags, same_tags);
	return profile;
}

void mc_profile_free(struct mc_profile *profile)
{
	if (!profile)
		return;
	g_hash_table_unref(profile->interned.modules);
	g_hash_table_unref(profile->interned.frames);
	g_hash_table_unref(profile->interned.threads);
	g_hash_table_unref(profile->interned.tags);
	g_string_chunk_free(profile->interned.strings);
	mc_row_store_free(profile->store);
	g_ptr_array_unref(profile->rows);
	g_ptr_array_unref(profile->modules);
	g_ptr_array_unref(profile->frames);
	g_ptr_array_unref(profile->tags);
	mc_stack_tree_clear(&profile->tree);
	g_ptr_array_unref(profile->processes);
	g_ptr_array_unref(profile->threads);
	mc_warnings_clear(&profile->warnings);
	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
		g_ptr_array_unref(profile->rows_of[kind]);
	g_ptr_array_unref(profile->other_rows);
	g_array_unref(profile->findings);
	g_array_unref(profile->blocks);
	g_free(profile);
}

const char *mc_profile_string(struct mc_profile *profile, const char *text)
{
	return text && *text ? g_string_chunk_insert_const(profile->interned.strings, text) : NULL;
}

/* The caller has set any id in the key to the length of the list. */
static void *intern(GHashTable *table, GPtrArray *list, const void *key, size_t size)
{
	void *found = g_hash_table_lookup(table, key);

	if (!found) {
		found = g_memdup2(key, size);
		g_hash_table_add(table, found);
		g_ptr_array_add(list, found);
	}
	return found;
}

const struct mc_module *mc_profile_module(struct mc_profile *profile, const struct mc_module *like)
{
	struct mc_module key = *like, *module;

	key.path = mc_profile_string(profile, like->path) ?: "[unknown]";
	key.build_id = mc_profile_string(profile, like->build_id);
	key.machine = mc_profile_string(profile, like->machine);
	key.other_paths = NULL;
	key.id = profile->modules->len;
	module = intern(profile->interned.modules, profile->modules, &key, sizeof(key));
	if (module->id == key.id)
		mc_classify_module(module);
	module->program |= key.program;
	module->own |= key.own;
	module->machine = module->machine ?: key.machine;
	if (key.path != module->path && g_slist_length(module->other_paths) < 32 &&
	    !g_slist_find(module->other_paths, key.path))
		module->other_paths = g_slist_append(module->other_paths, (void *)key.path);
	return module;
}

bool mc_profile_has_build(const struct mc_profile *profile, const struct mc_module *module)
{
	mc_for_each(const struct mc_module, other, profile->modules)
		if (module->build_id
			    ? !g_strcmp0(module->build_id, other->build_id)
			    : module->file_mtime_ns && module->file_size == other->file_size &&
				      module->file_mtime_ns == other->file_mtime_ns)
			return true;
	return false;
}

const struct mc_frame *mc_profile_frame(struct mc_profile *profile, const struct mc_frame *like)
{
	struct mc_frame key = *like, *frame;

	key.function = mc_profile_string(profile, like->function);
	key.file = mc_profile_string(profile, like->file);
	key.id = profile->frames->len;
	if (key.module && key.module->kernel)
		key.type = MC_FRAME_KERNEL;
	frame = intern(profile->interned.frames, profile->frames, &key, sizeof(key));
	if (frame->id == key.id)
		mc_classify_frame(frame);
	return frame;
}

const struct mc_frame *mc_profile_kernel_frame(struct mc_profile *profile, const char *function,
					       uint64_t address)
{
	struct mc_module kernel = { .path = "[kernel]", .kernel = true };
	struct mc_frame frame = { .function = function, .offset = address };

	frame.module = mc_profile_module(profile, &kernel);
	return mc_profile_frame(profile, &frame);
}

const struct mc_thread *mc_profile_thread(struct mc_profile *profile, const struct mc_thread *like)
{
	struct mc_thread key = *like;

	key.name = mc_profile_string(profile, like->name);
	return intern(profile->interned.threads, profile->threads, &key, sizeof(key));
}

static struct mc_tags *intern_tags(struct mc_profile *profile, struct mc_tags tags)
{
	tags.id = profile->tags->len;
	tags.profile = profile;
	tags.key = NULL;
	return intern(profile->interned.tags, profile->tags, &tags, sizeof(tags));
}

const struct mc_tags *mc_profile_tags(struct mc_profile *profile, const struct mc_tags *like)
{
	struct mc_tags key = *like, *tags, *shared;
	const char **strings[] = { &key.op,  &key.scope,       &key.level,	 &key.snoop,
				   &key.tlb, &key.data_symbol, &key.data_object, &key.host };

	for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
		*strings[i] = mc_profile_string(profile, *strings[i]);
	tags = intern_tags(profile, key);
	if (tags->key)
		return tags;
	if (!(profile->split & MC_SPLIT_THREAD))
		key.thread = NULL;
	if (!(profile->split & (MC_SPLIT_THREAD | MC_SPLIT_PROCESS)))
		key.process = NULL;
	if (!profile->split)
		key.host = NULL;
	shared = intern_tags(profile, key);
	tags->key = shared->key = shared;
	return tags;
}

/* Drops the host, the process and the thread where the two differ. */
static const struct mc_tags *shared_tags(struct mc_profile *profile, const struct mc_tags *tags,
					 const struct mc_tags *more)
{
	struct mc_tags shared = *tags;

	shared.host = tags->host == more->host ? tags->host : NULL;
	shared.process = tags->process == more->process ? tags->process : NULL;
	shared.thread = tags->thread == more->thread ? tags->thread : NULL;
	if (shared.host == tags->host && shared.process == tags->process &&
	    shared.thread == tags->thread)
		return tags;
	return mc_profile_tags(profile, &shared);
}

struct mc_row *mc_profile_row_for(struct mc_profile *profile, const struct mc_tags *tags,
				  struct mc_stack stack, struct mc_stack owner)
{
	struct mc_row key = { tags, stack, owner, tags->kind, .estimated = tags->estimated };
	struct mc_row *row = mc_row_store_get(profile->store, &key);

	if (!row->listed) {
		row->tags = tags;
		row->listed = true;
		g_ptr_array_add(profile->rows, row);
	} else if (row->tags != tags) {
		row->tags = shared_tags(profile, row->tags, tags);
	}
	return row;
}

void mc_stack_frames(const struct mc_profile *profile, uint32_t node, GPtrArray *frames)
{
	g_ptr_array_set_size(frames, 0);
	mc_for_each_node(each, profile, node)
		g_ptr_array_add(frames, (void *)mc_node_frame(profile, each));
}

struct mc_process *mc_profile_add_process(struct mc_profile *profile)
{
	struct mc_process *process = g_new0(struct mc_process, 1);

	process->id = profile->processes->len;
	g_ptr_array_add(profile->processes, process);
	return process;
}

void mc_profile_warn(struct mc_profile *profile, const char *id, bool lossy, const char *format,
		     ...)
{
	va_list arguments;

	profile->complete &= !lossy;
	va_start(arguments, format);
	if (profile->warnings.count < MAX_WARNINGS)
		mc_vwarn(&profile->warnings, id, lossy, format, arguments);
	else
		mc_warn(&profile->warnings, "more-warnings", lossy,
			"More warnings are left out. Report on fewer traces to see them.");
	va_end(arguments);
}

void mc_profile_add_warnings(struct mc_profile *profile, const struct mc_warnings *warnings)
{
	for (unsigned int i = 0; i < warnings->count; i++)
		mc_profile_warn(profile, warnings->items[i].id, warnings->items[i].lossy, "%s",
				warnings->items[i].text);
}

void *mc_side_table(const GPtrArray *items, size_t entry_size)
{
	return g_malloc0_n(items->len, entry_size);
}

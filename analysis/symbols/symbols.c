// SPDX-License-Identifier: MIT
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/log.h"
#include "common/hash.h"
#include "symbols/debug-info.h"
#include "symbols/private.h"

#define MOST_FOLDED 8

struct mc_symbolizer {
	struct mc_search search;
	GStringChunk *strings;
	GHashTable *binaries; /* by module */
	GHashTable *sites;    /* struct named_site */
	/* The folders that were searched for a bundle, and the bundles found. */
	GHashTable *visited;
	GPtrArray *bundles;
	struct mc_warnings warnings;
	GArray *frames; /* the result of the latest lookup */
};

struct mc_binary {
	struct mc_symbolizer *symbolizer;
	struct mc_module wanted;
	char *bundle_name; /* the name of its file in a bundle */
	/* All that follows is filled in when a lookup needs it. */
	GTree *bundled;
	struct mc_found_files found;
	struct mc_found_files shared;
	struct mc_debug_info *debug_info;
	struct mc_symtab *symtab;
	struct mc_symtab *variables;
	bool warned;
};

/* A module gets one warning at most: the first says what to mend. */
G_GNUC_PRINTF(3, 4)
static void warn(struct mc_binary *binary, const char *id, const char *format, ...)
{
	va_list arguments;

	if (binary->warned)
		return;
	binary->warned = true;
	va_start(arguments, format);
	mc_vwarn(&binary->symbolizer->warnings, id, false, format, arguments);
	va_end(arguments);
}

/* The kernel's vdso, for one, has no file to miss. */
static bool has_file(const char *path)
{
	return *path && *path != '[' && !g_str_has_prefix(path, "linux-vdso") &&
	       !g_str_has_prefix(path, "linux-gate");
}

static void warn_of_missing_files(struct mc_binary *binary)
{
	const struct mc_found_files *found = &binary->found;
	const char *path = binary->wanted.path;

	if (!found->files->len && has_file(path)) {
		const char *cause = found->error ? g_strerror(found->error) : "it was not found";

		if (found->other_build)
			cause = binary->wanted.build_id
					? "the file here is another build"
					: "it has no build id, and the file here has another size or time";
		warn(binary, "missing-symbols",
		     "No names for %s: %s. Give the recorded build's place with --sysroot or --debug-path; `memcaller bundle` keeps the names with a trace.",
		     path, cause);
	} else if (binary->debug_info && mc_debug_info_missing_file(binary->debug_info)) {
		warn(binary, "missing-split-dwarf",
		     "No inlined frames for some of %s: %s is missing or from another build. Put the .dwo files back where they were built, or their .dwp file beside the binary.",
		     path, mc_debug_info_missing_file(binary->debug_info));
	}
}

/* Left to itself, libdw would take a file of any build from the path in the link. */
static bool attach_shared_debug(struct mc_binary *binary, struct mc_elf_file *debug)
{
	g_autofree char *build_id = NULL;
	const char *link;
	const void *id;
	ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(debug->dwarf, &link, &id);

	build_id =
		id_size > 0 ? mc_build_id_text(id, id_size) : mc_elf_file_supplement(debug, &link);
	if (!build_id)
		return true;
	mc_search_shared_debug(&binary->symbolizer->search, debug, link, build_id, &binary->shared);
	if (binary->shared.debug && mc_elf_file_dwarf(binary->shared.debug)) {
		dwarf_setalt(debug->dwarf, binary->shared.debug->dwarf);
		return true;
	}
	warn(binary, "missing-shared-dwarf",
	     "No inlined frames for %s: its shared debug file %s is missing or unusable. Give its folder with --debug-path.",
	     binary->wanted.path, link);
	return false;
}

static void close_descriptors(const struct mc_found_files *found)
{
	for (size_t i = 0; found->files && i < found->files->len; i++)
		mc_elf_file_close_descriptor(found->files->pdata[i]);
}

static void open_files(struct mc_binary *binary)
{
	struct mc_symbolizer *symbolizer = binary->symbolizer;
	bool had_servers = !symbolizer->search.server_error;
	struct mc_elf_file *debug;

	if (binary->found.files)
		return;
	mc_search_module(&symbolizer->search, &binary->wanted, &binary->found);
	debug = binary->found.debug;
	mc_log("%s: its DWARF comes from %s", binary->wanted.path, debug ? debug->path : "no file");
	if (debug && mc_elf_file_dwarf(debug))
		binary->debug_info =
			mc_debug_info_new(debug, binary->found.packages,
					  !attach_shared_debug(binary, debug), symbolizer->strings);
	else if (debug)
		warn(binary, "damaged-dwarf",
		     "No lines for %s: the debug data in %s is damaged. Install it again.",
		     binary->wanted.path, debug->path);
	close_descriptors(&binary->found);
	close_descriptors(&binary->shared);
	if (had_servers && symbolizer->search.server_error)
		mc_warn(&symbolizer->warnings, "debuginfod-failed", false,
			"A debuginfod server failed (%s), so names and lines may be missing. Check DEBUGINFOD_URLS, or unset it.",
			g_strerror(symbolizer->search.server_error));
}

/* The symbol table names what DWARF doesn't, and at times names it better. */
static void consult_symtab(struct mc_binary *binary, struct mc_symbol *symbol,
			   struct mc_source_frame *frame)
{
	/* Minimal debug data (-g1) has no namespaces or classes. */
	bool is_member =
		g_str_has_prefix(symbol->name, "_ZN") || g_str_has_prefix(symbol->name, "_ZZ");
	/* Users know __libc_malloc as malloc. */
	bool is_public_alias = frame->function && frame->function[0] == '_' && symbol->exported;

	if (frame->function && !is_member && !is_public_alias)
		return;
	if (!symbol->function)
		symbol->function = mc_demangle(binary->symbolizer->strings, symbol->name);
	if (!frame->function || !mc_symbol_is_mangled(symbol->function))
		frame->function = symbol->function;
}

/* Any of them may have been called. The one that DWARF gave the lines to goes first. */
static const char *name_folded(struct mc_binary *binary, const struct mc_symbol *symbol,
			       uint64_t address, const char *described)
{
	g_autoptr(GPtrArray) sharers = mc_symtab_sharers(binary->symtab, symbol);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	GStringChunk *strings = binary->symbolizer->strings;
	g_autofree char *joined = NULL;

	for (size_t i = 0; sharers->len > 1 && i < sharers->len; i++) {
		const char *name = mc_demangle(strings, sharers->pdata[i]);
		/* DWARF may lack the parameters. */
		bool leads = described && g_str_has_prefix(name, described) &&
			     strchr("(", name[strlen(described)]);

		if (!g_ptr_array_find(names, name, NULL))
			g_ptr_array_insert(names, leads ? 0 : -1, (char *)name);
	}
	/* gold drops the local symbols of what it folds, but keeps their DWARF. */
	if (names->len < 2 && binary->debug_info &&
	    mc_elf_file_section(binary->found.debug, ".note.gnu.gold-version")) {
		g_ptr_array_set_size(names, 0);
		mc_debug_info_sharers(binary->debug_info, address, names);
	}
	if (names->len < 2)
		return "";
	if (names->len > MOST_FOLDED) {
		g_ptr_array_set_size(names, MOST_FOLDED);
		names->pdata[MOST_FOLDED - 1] = (char *)"others";
	}
	g_ptr_array_add(names, NULL);
	joined = g_strjoinv(MC_FOLDED, (char **)names->pdata);
	return g_string_chunk_insert_const(strings, joined);
}

static void look_in_files(struct mc_binary *binary, uint64_t address, GArray *frames)
{
	struct mc_source_frame *outermost;
	struct mc_symbol *symbol;
	bool qualified;

	open_files(binary);
	g_array_set_size(frames, binary->debug_info ? 0 : 1);
	qualified = binary->debug_info && mc_debug_info_lookup(binary->debug_info, address, frames);
	outermost = &g_array_index(frames, struct mc_source_frame, frames->len - 1);
	if (!binary->symtab)
		binary->symtab = mc_symtab_new(binary->found.files, STT_FUNC);
	symbol = mc_symtab_find(binary->symtab, address);
	if (!symbol)
		return;
	if (!symbol->folded)
		symbol->folded = name_folded(binary, symbol, address, outermost->function);
	if (*symbol->folded)
		outermost->function = symbol->folded;
	else if (!qualified)
		consult_symtab(binary, symbol, outermost);
}

static void read_bundles(struct mc_binary *binary)
{
	binary->bundled = mc_bundled_names_new();
	mc_for_each(const char, bundle, binary->symbolizer->bundles) {
		g_autofree char *path = g_build_filename(bundle, binary->bundle_name, NULL);
		g_autoptr(GError) error = NULL;

		if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
			continue;
		mc_log("%s: reading its names from the bundle %s", binary->wanted.path, path);
		if (!mc_bundled_names_read(binary->bundled, binary->symbolizer->strings, path,
					   &error))
			warn(binary, "damaged-bundle",
			     "The bundled names of %s are lost: %s. Bundle the trace again.",
			     binary->wanted.path, error->message);
	}
}

/* A bundle made without debug files can be bettered by a reader who has them. */
const GArray *mc_binary_lookup(struct mc_binary *binary, uint64_t address)
{
	GArray *frames = binary->symbolizer->frames;
	const GArray *bundled;

	if (!binary->bundled)
		read_bundles(binary);
	bundled = g_tree_lookup(binary->bundled, &address);
	if (bundled && g_array_index(bundled, struct mc_source_frame, 0).file)
		return bundled;
	g_array_set_size(frames, 0);
	look_in_files(binary, address, frames);
	if (!bundled)
		warn_of_missing_files(binary);
	return mc_frames_detail(bundled) > mc_frames_detail(frames) ? bundled : frames;
}

bool mc_binary_bias(struct mc_binary *binary, uint64_t start, uint64_t size, uint64_t offset,
		    uint64_t *bias)
{
	open_files(binary);
	mc_for_each(const struct mc_elf_file, file, binary->found.files) {
		GElf_Phdr code;

		/* A debug file keeps the segments, but not their offsets. */
		if (mc_elf_file_debug_section(file, ".debug_info") &&
		    !mc_elf_file_section(file, ".text"))
			continue;
		for (int j = 0; gelf_getphdr(file->elf, j, &code); j++) {
			if (code.p_type != PT_LOAD || !(code.p_flags & PF_X) ||
			    code.p_offset >= offset + size ||
			    code.p_offset + code.p_filesz <= offset)
				continue;
			*bias = start - offset + code.p_offset - code.p_vaddr;
			return true;
		}
	}
	return false;
}

const char *mc_binary_variable(struct mc_binary *binary, uint64_t address)
{
	struct mc_symbol *symbol;

	open_files(binary);
	if (!binary->variables)
		binary->variables = mc_symtab_new(binary->found.files, STT_OBJECT);
	symbol = mc_symtab_find(binary->variables, address);
	if (symbol && !symbol->function)
		symbol->function = mc_demangle(binary->symbolizer->strings, symbol->name);
	return symbol ? symbol->function : NULL;
}

bool mc_binary_bundle(struct mc_binary *binary, const GArray *addresses, const char *trace,
		      struct mc_bundle_tally *tally, GError **error)
{
	g_autofree char *folder = g_build_filename(trace, MC_BUNDLE_FOLDER, NULL);
	g_autofree char *path = g_build_filename(folder, binary->bundle_name, NULL);
	bool any = false;

	for (size_t i = 0; i < addresses->len; i++) {
		uint64_t address = g_array_index(addresses, uint64_t, i);
		const GArray *frames = mc_binary_lookup(binary, address);

		tally->named += !!g_array_index(frames, struct mc_source_frame, 0).function;
		if (g_tree_lookup(binary->bundled, &address) || binary->found.files->len) {
			mc_bundled_names_add(binary->bundled, address, frames);
			any = true;
		} else if (has_file(binary->wanted.path)) {
			tally->missing++;
		}
	}
	if (any && mkdir(folder, 0777) && errno != EEXIST)
		return mc_fail(error, "cannot create %s: %s", folder, g_strerror(errno));
	return !any || mc_bundled_names_write(binary->bundled, path, error);
}

static void free_binary(void *data)
{
	struct mc_binary *binary = data;

	g_clear_pointer(&binary->bundled, g_tree_unref);
	mc_symtab_free(binary->symtab);
	mc_symtab_free(binary->variables);
	mc_debug_info_free(binary->debug_info);
	mc_found_files_clear(&binary->found);
	mc_found_files_clear(&binary->shared);
	g_free(binary->bundle_name);
	g_free(binary);
}

/* Hosts keep one build in different places. Take one that this machine has too. */
static const char *likeliest_path(const struct mc_module *module)
{
	if (!module->other_paths || g_file_test(module->path, G_FILE_TEST_IS_REGULAR))
		return module->path;
	for (const GSList *link = module->other_paths; link; link = link->next) {
		if (g_file_test(link->data, G_FILE_TEST_IS_REGULAR))
			return link->data;
	}
	return module->path;
}

struct mc_binary *mc_symbolizer_binary(struct mc_symbolizer *symbolizer,
				       const struct mc_module *module)
{
	struct mc_binary *binary = g_hash_table_lookup(symbolizer->binaries, module);
	g_autofree char *build = NULL, *digest = NULL;

	if (binary)
		return binary;
	build = g_strdup_printf("%" PRIu64 " %" PRIu64 " %s", module->file_size,
				module->file_mtime_ns, module->path);
	digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, module->build_id ?: build, -1);
	binary = g_new0(struct mc_binary, 1);
	binary->symbolizer = symbolizer;
	binary->bundle_name = g_strdup_printf("%.32s.names.gz", digest);
	binary->wanted = *module;
	binary->wanted.path = likeliest_path(module);
	g_hash_table_insert(symbolizer->binaries, (void *)module, binary);
	return binary;
}

struct named_site {
	struct mc_site site; /* first, as the key of the table */
	size_t count;
	const struct mc_frame *frames[];
};

static guint hash_site(const void *key)
{
	const struct mc_site *site = key;

	return mc_mix((uintptr_t)site->module << 16, site->offset);
}

static gboolean same_site(const void *left, const void *right)
{
	const struct mc_site *a = left, *b = right;

	return a->module == b->module && a->offset == b->offset;
}

/* Code of ours that is linked into the program. LTO loses the mark on a header's wrapper. */
static bool is_ours(const struct mc_source_frame *frame)
{
	return (frame->inlined && frame->file && strstr(frame->file, "memcaller/inline/")) ||
	       (frame->function && g_str_has_prefix(frame->function, "memcaller_wrap_"));
}

static struct named_site *name_site(struct mc_symbolizer *symbolizer, struct mc_profile *profile,
				    struct mc_site site)
{
	static const struct mc_source_frame unknown;
	const struct mc_source_frame *found = &unknown;
	struct named_site *named;
	size_t count = 1;

	if (site.module && site.module->own) {
		count = 0;
	} else if (site.module && !site.module->kernel) {
		const GArray *frames = mc_binary_lookup(
			mc_symbolizer_binary(symbolizer, site.module), site.offset);

		found = (const struct mc_source_frame *)frames->data;
		count = frames->len;
	}
	named = g_malloc0(sizeof(*named) + count * sizeof(void *));
	named->site = site;
	for (size_t i = 0; i < count; i++) {
		bool kept = !found[i].artificial && !is_ours(&found[i]);
		struct mc_frame frame = { .function = found[i].function,
					  .file = found[i].file,
					  .line = found[i].line,
					  .inlined = found[i].inlined,
					  .module = site.module,
					  .offset = site.offset };

		if (site.module)
			mc_log("%s+%#llx is %s at %s:%u%s%s", site.module->path,
			       (unsigned long long)site.offset, frame.function ?: "in no function",
			       frame.file ?: "?", frame.line, frame.inlined ? ", inlined" : "",
			       kept ? "" : ", and dropped as a wrapper");
		if (kept)
			named->frames[named->count++] = mc_profile_frame(profile, &frame);
	}
	g_hash_table_add(symbolizer->sites, named);
	return named;
}

size_t mc_symbolizer_frames(struct mc_symbolizer *symbolizer, struct mc_profile *profile,
			    struct mc_site site, const struct mc_frame *const **frames)
{
	const struct named_site *named = g_hash_table_lookup(symbolizer->sites, &site)
						 ?: name_site(symbolizer, profile, site);

	*frames = named->frames;
	return named->count;
}

/* Above the trace there are shared folders, such as /tmp, where anyone could leave a bundle. */
static bool is_trusted(const char *bundle, const char *folder)
{
	struct stat inner, outer;

	return !stat(bundle, &inner) && S_ISDIR(inner.st_mode) && !stat(folder, &outer) &&
	       (!(outer.st_mode & S_ISVTX) || inner.st_uid == outer.st_uid);
}

void mc_symbolizer_add_trace(struct mc_symbolizer *symbolizer, const char *folder)
{
	char *place = realpath(folder, NULL);

	while (place && g_hash_table_add(symbolizer->visited, place)) {
		g_autofree char *bundle = g_build_filename(place, MC_BUNDLE_FOLDER, NULL);

		if (is_trusted(bundle, place))
			g_ptr_array_add(symbolizer->bundles, g_steal_pointer(&bundle));
		place = g_path_get_dirname(place);
	}
}

struct mc_symbolizer *mc_symbolizer_new(const struct mc_options *options)
{
	struct mc_symbolizer *symbolizer = g_new0(struct mc_symbolizer, 1);

	mc_search_init(&symbolizer->search, options);
	symbolizer->strings = g_string_chunk_new(65536);
	symbolizer->binaries = g_hash_table_new_full(NULL, NULL, NULL, free_binary);
	symbolizer->sites = g_hash_table_new_full(hash_site, same_site, g_free, NULL);
	symbolizer->visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	symbolizer->bundles = g_ptr_array_new_with_free_func(g_free);
	symbolizer->frames = g_array_new(false, true, sizeof(struct mc_source_frame));
	return symbolizer;
}

void mc_symbolizer_free(struct mc_symbolizer *symbolizer)
{
	g_array_unref(symbolizer->frames);
	mc_warnings_clear(&symbolizer->warnings);
	g_ptr_array_unref(symbolizer->bundles);
	g_hash_table_unref(symbolizer->sites);
	g_hash_table_unref(symbolizer->visited);
	g_hash_table_unref(symbolizer->binaries);
	g_string_chunk_free(symbolizer->strings);
	mc_search_clear(&symbolizer->search);
	g_free(symbolizer);
}

const struct mc_warnings *mc_symbolizer_warnings(struct mc_symbolizer *symbolizer)
{
	return &symbolizer->warnings;
}

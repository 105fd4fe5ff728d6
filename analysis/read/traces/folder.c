// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/traces/traces.h"

#define MAX_METADATA_MIB 64

struct check {
	struct mc_folder *folder;
	struct mc_metadata metadata;
	struct mc_warnings *losses;
};

static bool read_metadata(struct check *check, GError **error)
{
	g_autofree char *path = g_build_filename(check->folder->path, "metadata", NULL);
	g_autofree char *bytes = NULL;
	g_autoptr(GError) cause = NULL;
	struct stat status;
	size_t size;

	if (!stat(path, &status) && status.st_size > MAX_METADATA_MIB << 20)
		return mc_fail(error, "%s is over %d MiB, too large to be metadata", path,
			       MAX_METADATA_MIB);
	if (!g_file_get_contents(path, &bytes, &size, error))
		return false;
	if (!mc_metadata_check(&check->metadata, (uint8_t *)bytes, size, &cause))
		return mc_fail(error,
			       "%s %s. No stream in that folder can be read without it: copy or "
			       "record the trace again",
			       path, cause->message);
	if (check->metadata.ctf2 && MC_GREATEST_MIP < 1)
		return mc_fail(error,
			       "%s is CTF 2, which needs a memcaller built with babeltrace 2.1 or "
			       "later. Or create the session with --trace-format=ctf-1.8",
			       path);
	memcpy(check->folder->uuid, check->metadata.uuid, MC_UUID_TEXT);
	return true;
}

static char *index_path(const char *folder, const char *stream)
{
	return g_strdup_printf("%s/index/%s.idx", folder, stream);
}

static bool has_harmless_index(const struct mc_folder *folder, const char *name,
			       const GArray *packets)
{
	g_autofree char *path = index_path(folder->path, name);
	g_autoptr(GMappedFile) index = NULL;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return !g_file_test(path, G_FILE_TEST_EXISTS);
	index = g_mapped_file_new(path, false, NULL);
	return !index || mc_index_is_harmless(packets, (uint8_t *)g_mapped_file_get_contents(index),
					      g_mapped_file_get_length(index));
}

/* LTTng ends a stream's name with its CPU. Other files are someone's notes, or a report. */
static bool is_named_as_stream(const char *name)
{
	const char *number = strrchr(name, '_');

	return number && number[1] && !number[1 + strspn(number + 1, "0123456789")];
}

static void keep_stream(struct check *check, const char *name, const GArray *packets, bool cut,
			uint64_t size)
{
	struct mc_folder *folder = check->folder;
	GBytes *index = cut ? g_byte_array_free_to_bytes(mc_index_new(packets, size)) : NULL;

	g_hash_table_insert(folder->streams, g_strdup(name), index);
	folder->overlaps |= check->metadata.layout == MC_PACKETS_UNKNOWN;
	if (!packets->len)
		return;
	folder->needs_stand_in |= cut || !has_harmless_index(folder, name, packets);
	folder->cut_streams += cut;
	for (unsigned int i = 1; i < packets->len; i++)
		folder->overlaps |=
			mc_packet_at(packets, i)->begin < mc_packet_at(packets, i - 1)->end;
	folder->packets += packets->len;
	folder->begin_ns = MIN(folder->begin_ns, (int64_t)(mc_packet_at(packets, 0)->begin +
							   check->metadata.clock_offset_ns));
}

static bool check_stream(struct check *check, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(check->folder->path, name, NULL);
	g_autoptr(GArray) packets = g_array_new(false, false, sizeof(struct mc_packet_header));
	enum mc_stream_state state = MC_STREAM_WHOLE;
	uint64_t sound_size = 0;
	struct stat status;
	bool stray;
	int fd;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return true;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return mc_fail(error, "cannot read %s: %s", path, g_strerror(errno));
	if (check->metadata.layout != MC_PACKETS_UNKNOWN)
		state = mc_packets_scan(check->metadata.layout, fd, status.st_size, packets,
					&sound_size);
	close(fd);
	stray = state != MC_STREAM_WHOLE && !packets->len && !is_named_as_stream(name);
	if (state == MC_STREAM_DAMAGED && !stray && !check->folder->has_notices)
		return mc_fail(
			error,
			"%s is damaged at byte %" G_GUINT64_FORMAT ", or doesn't match its "
			"metadata. To read the rest, cut a copy of it there with 'truncate -s'",
			path, sound_size);
	if (state != MC_STREAM_WHOLE && !stray)
		mc_warn(check->losses, "cut-stream", true,
			"%s is cut short, and was read as far as it goes.", path);
	if (state == MC_STREAM_WHOLE || packets->len)
		keep_stream(check, name, packets, state != MC_STREAM_WHOLE, status.st_size);
	else
		check->folder->needs_stand_in = true;
	return true;
}

struct mc_folder *mc_folder_check(const char *path, bool has_notices, struct mc_warnings *losses,
				  GError **error)
{
	struct check check = { .folder = g_new0(struct mc_folder, 1), .losses = losses };
	g_autoptr(GDir) listing = g_dir_open(path, 0, error);
	const char *name;
	bool sound;

	check.folder->path = g_strdup(path);
	check.folder->begin_ns = INT64_MAX;
	check.folder->has_notices = has_notices;
	check.folder->streams = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						      (GDestroyNotify)g_bytes_unref);
	sound = listing && read_metadata(&check, error);
	while (sound && (name = g_dir_read_name(listing))) {
		if (*name != '.' && strcmp(name, "metadata") != 0)
			sound = check_stream(&check, name, error);
	}
	if (!sound)
		g_clear_pointer(&check.folder, mc_folder_free);
	return check.folder;
}

void mc_folder_free(struct mc_folder *folder)
{
	g_hash_table_unref(folder->streams);
	g_free(folder->path);
	g_free(folder);
}

static bool link_file(const struct mc_folder *folder, const char *stand_in, const char *name)
{
	g_autofree char *original = g_build_filename(folder->path, name, NULL);
	g_autofree char *link = g_build_filename(stand_in, name, NULL);
	g_autofree char *target = realpath(original, NULL);

	return target && !symlink(target, link);
}

static bool build_stand_in(const struct mc_folder *folder, const char *stand_in)
{
	g_autofree char *indexes = g_build_filename(stand_in, "index", NULL);
	GHashTableIter streams;
	void *name, *index;

	if (g_mkdir_with_parents(indexes, 0700) || !link_file(folder, stand_in, "metadata"))
		return false;
	g_hash_table_iter_init(&streams, folder->streams);
	while (g_hash_table_iter_next(&streams, &name, &index)) {
		g_autofree char *path = index_path(stand_in, name);

		if (!link_file(folder, stand_in, name) ||
		    (index && !g_file_set_contents_full(path, g_bytes_get_data(index, NULL),
							g_bytes_get_size(index),
							G_FILE_SET_CONTENTS_NONE, 0600, NULL)))
			return false;
	}
	return true;
}

static GPtrArray *open_under(const GPtrArray *folders, const char *parent, char *scratch)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	for (unsigned int i = 0; i < folders->len; i++) {
		const struct mc_folder *folder = folders->pdata[i];

		if (!folder->needs_stand_in) {
			g_ptr_array_add(paths, g_strdup(folder->path));
			continue;
		}
		if (!*scratch) {
			g_snprintf(scratch, PATH_MAX, "%s/memcaller-read-XXXXXX", parent);
			if (!g_mkdtemp(scratch)) {
				*scratch = '\0';
				return NULL;
			}
		}
		g_ptr_array_add(paths, g_strdup_printf("%s/%u", scratch, i));
		if (!build_stand_in(folder, paths->pdata[i]))
			return NULL;
	}
	return g_steal_pointer(&paths);
}

GPtrArray *mc_folders_open(const GPtrArray *folders, char *scratch, GError **error)
{
	GPtrArray *paths = open_under(folders, g_get_tmp_dir(), scratch);
	int cause = errno;

	if (paths)
		return paths;
	/* The disk that cut the trace may well be the one that holds /tmp. */
	mc_scratch_remove(scratch);
	paths = open_under(folders, "/dev/shm", scratch);
	if (!paths)
		mc_fail(error, "cannot make a temporary folder in %s: %s. Set TMPDIR",
			g_get_tmp_dir(), g_strerror(cause));
	return paths;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
			int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
	return remove(path);
}

void mc_scratch_remove(char *scratch)
{
	if (*scratch)
		nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
	*scratch = '\0';
}

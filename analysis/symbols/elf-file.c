// SPDX-License-Identifier: MIT
#include "symbols/private.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <lzma.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

#define EMBEDDED_SIZE_LIMIT (1U << 30)
/* The ratio of zstd on a run of one byte. A section that claims more is damaged. */
#define BEST_COMPRESSION 32768

char *mc_build_id_text(const uint8_t *bytes, size_t size)
{
	GString *text = g_string_sized_new(2 * size);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(text, "%02x", bytes[i]);
	return g_string_free(text, false);
}

char *mc_elf_file_supplement(const struct mc_elf_file *file, const char **link)
{
	/* The version comes first, and which of the two files this is. */
	struct mc_cursor bytes = mc_elf_file_bytes(file, ".debug_sup", 3);

	if (!bytes.left)
		return NULL;
	*link = mc_cursor_text(&bytes);
	mc_cursor_take(&bytes, strlen(*link) + 1);
	bytes = mc_cursor_take(&bytes, mc_cursor_number(&bytes, 1));
	return bytes.left && !bytes.failed ? mc_build_id_text(bytes.next, bytes.left) : NULL;
}

/* Takes `elf` and `descriptor`, even when it fails. */
static struct mc_elf_file *wrap(const char *path, Elf *elf, int descriptor)
{
	struct mc_elf_file *file = g_new0(struct mc_elf_file, 1);
	g_autofree char *checksum = NULL;
	const char *link;
	const void *id;
	ssize_t id_size;

	file->path = g_strdup(path);
	file->elf = elf;
	file->descriptor = descriptor;
	file->buffers = g_ptr_array_new_with_free_func(g_free);
	if (!gelf_getehdr(elf, &file->header)) {
		mc_elf_file_free(file);
		errno = ENOEXEC;
		return NULL;
	}
	id_size = dwelf_elf_gnu_build_id(elf, &id);
	if (id_size > 0)
		file->build_id = mc_build_id_text(id, id_size);
	else if ((checksum = mc_elf_file_supplement(file, &link)) && !*link)
		file->build_id = g_steal_pointer(&checksum);
	return file;
}

struct mc_elf_file *mc_elf_file_open(const char *path)
{
	struct mc_elf_file *file;
	struct stat status;
	int descriptor;

	/* Paths come from traces, and merely opening a device or a pipe can block. */
	if (stat(path, &status))
		return NULL;
	if (!S_ISREG(status.st_mode)) {
		errno = ENOENT;
		return NULL;
	}
	descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (descriptor < 0)
		return NULL;
	elf_version(EV_CURRENT);
	file = wrap(path, elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL), descriptor);
	if (file && !fstat(descriptor, &status)) {
		file->size = status.st_size;
		file->mtime_ns = status.st_mtim.tv_sec * 1000000000ULL + status.st_mtim.tv_nsec;
	}
	return file;
}

void mc_elf_file_close_descriptor(struct mc_elf_file *file)
{
	if (file->descriptor < 0)
		return;
	elf_cntl(file->elf, ELF_C_FDREAD);
	close(file->descriptor);
	file->descriptor = -1;
}

void mc_elf_file_free(struct mc_elf_file *file)
{
	if (!file)
		return;
	dwarf_end(file->dwarf);
	elf_end(file->elf);
	if (file->descriptor >= 0)
		close(file->descriptor);
	g_ptr_array_unref(file->buffers);
	g_free(file->build_id);
	g_free(file->path);
	g_free(file);
}

/* The decoded bytes, or NULL. */
static GByteArray *decode_xz(const Elf_Data *data)
{
	lzma_stream stream = { .next_in = data->d_buf, .avail_in = data->d_size };
	GByteArray *decoded = g_byte_array_new();
	lzma_ret result = lzma_stream_decoder(&stream, EMBEDDED_SIZE_LIMIT, 0);

	while (result == LZMA_OK && decoded->len < EMBEDDED_SIZE_LIMIT / 2) {
		g_byte_array_set_size(decoded, MAX(2 * decoded->len, 65536));
		stream.next_out = decoded->data + stream.total_out;
		stream.avail_out = decoded->len - stream.total_out;
		result = lzma_code(&stream, LZMA_FINISH);
	}
	g_byte_array_set_size(decoded, stream.total_out);
	lzma_end(&stream);
	if (result != LZMA_STREAM_END)
		g_clear_pointer(&decoded, g_byte_array_unref);
	return decoded;
}

struct mc_elf_file *mc_elf_file_from_memory(const char *path, void *image, size_t size)
{
	struct mc_elf_file *file = wrap(path, elf_memory(image, size), -1);

	if (file)
		g_ptr_array_add(file->buffers, image);
	else
		g_free(image);
	return file;
}

struct mc_elf_file *mc_elf_file_open_embedded(struct mc_elf_file *file)
{
	Elf_Data *data = elf_rawdata(mc_elf_file_section(file, ".gnu_debugdata"), NULL);
	GByteArray *decoded = data ? decode_xz(data) : NULL;
	size_t size = decoded ? decoded->len : 0;

	return decoded ? mc_elf_file_from_memory(file->path, g_byte_array_free(decoded, false),
						 size)
		       : NULL;
}

/* Fills in `header`. The name is empty if the section has no contents. */
static const char *section_name(const struct mc_elf_file *file, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names;

	if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS || !header->sh_size ||
	    elf_getshdrstrndx(file->elf, &names))
		return "";
	return elf_strptr(file->elf, names, header->sh_name) ?: "";
}

Elf_Scn *mc_elf_file_section(const struct mc_elf_file *file, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(file->elf, section)))
		if (g_str_equal(section_name(file, section, &header), name))
			break;
	return section;
}

Elf_Scn *mc_elf_file_debug_section(const struct mc_elf_file *file, const char *name)
{
	g_autofree char *old_name = g_strconcat(".z", name + 1, NULL);

	return mc_elf_file_section(file, name) ?: mc_elf_file_section(file, old_name);
}

struct mc_cursor mc_elf_file_bytes(const struct mc_elf_file *file, const char *name,
				   uint64_t offset)
{
	Elf_Data *data = elf_getdata(mc_elf_file_debug_section(file, name), NULL);
	struct mc_cursor bytes = { .next = (const uint8_t *)"",
				   .big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB };

	if (data && data->d_buf) {
		bytes.next = data->d_buf;
		bytes.left = data->d_size;
	}
	mc_cursor_take(&bytes, offset);
	return bytes;
}

uint64_t mc_elf_file_code_start(const struct mc_elf_file *file)
{
	uint64_t start = UINT64_MAX;
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(file->elf, section)))
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
			start = MIN(start, header.sh_addr);
	return start;
}

static bool decode(unsigned int method, const void *in, size_t in_size, void *out, size_t out_size)
{
	struct libdeflate_decompressor *inflater;
	bool done;

	if (method == ELFCOMPRESS_ZSTD)
		return ZSTD_decompress(out, out_size, in, in_size) == out_size;
	inflater = libdeflate_alloc_decompressor();
	done = method == ELFCOMPRESS_ZLIB && inflater &&
	       !libdeflate_zlib_decompress(inflater, in, in_size, out, out_size, NULL);
	libdeflate_free_decompressor(inflater);
	return done;
}

void mc_elf_section_redirect(Elf_Scn *section, void *bytes, size_t size)
{
	/* Which of the two libdw reads depends on its version. */
	Elf_Data *raw = elf_rawdata(section, NULL), *data = elf_getdata(section, NULL);

	if (!raw || !data)
		return;
	raw->d_buf = data->d_buf = bytes;
	raw->d_size = data->d_size = size;
	raw->d_type = data->d_type = ELF_T_BYTE;
}

/* libelf would do this itself, but several times slower, and before 0.189 not for zstd. */
static bool decompress(struct mc_elf_file *file, Elf_Scn *section, GElf_Shdr *header)
{
	size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *raw = elf_rawdata(section, NULL), *data = elf_getdata(section, NULL);
	GElf_Chdr compression;
	void *plain;

	if (!raw || !data || !gelf_getchdr(section, &compression) || data->d_size < skipped ||
	    compression.ch_size / BEST_COMPRESSION > data->d_size)
		return false;
	plain = g_try_malloc(compression.ch_size);
	if (!plain)
		return false;
	g_ptr_array_add(file->buffers, plain);
	if (!decode(compression.ch_type, (char *)data->d_buf + skipped, data->d_size - skipped,
		    plain, compression.ch_size))
		return false;
	mc_elf_section_redirect(section, plain, compression.ch_size);
	header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	header->sh_size = compression.ch_size;
	return gelf_update_shdr(section, header);
}

static bool names_addresses(const char *debug_section)
{
	static const char *const needed[] = {
		"cu_index", "abbrev",	"addr", "aranges",     "info",	"line", "line_str",
		"ranges",   "rnglists", "str",	"str_offsets", "types", NULL,
	};
	const char *name = debug_section + strlen(".debug_");
	g_autofree char *bare = g_strndup(name, strcspn(name, "."));

	return g_strv_contains(needed, bare);
}

bool mc_elf_file_decompress(struct mc_elf_file *file)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(file->elf, section))) {
		const char *name = section_name(file, section, &header);

		if (!g_str_has_prefix(name, ".debug_") || !(header.sh_flags & SHF_COMPRESSED))
			continue;
		if (!names_addresses(name)) {
			/* Hidden, since libdw decompresses every section that it knows. */
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		} else if (!decompress(file, section, &header)) {
			return false;
		}
	}
	return true;
}

Dwarf *mc_elf_file_dwarf(struct mc_elf_file *file)
{
	if (!file->dwarf && mc_elf_file_decompress(file))
		file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	return file->dwarf;
}

/* SPDX-License-Identifier: MIT */
#include "record/collector/image.h"

static void free_module(void *data)
{
	struct memcaller_module *module = data;

	g_free((void *)module->path);
	g_free((void *)module->build_id);
	g_free(module);
}

struct mc_image *mc_image_create(uint64_t id)
{
	struct mc_image *image = g_new(struct mc_image, 1);

	*image = (struct mc_image){
		.id = id,
		.modules = g_ptr_array_new_with_free_func(free_module),
		.chunks = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.counted_rows = g_array_new(FALSE, FALSE, sizeof(struct mc_counted_row)),
		.releases = g_array_new(FALSE, FALSE, sizeof(struct mc_counted_releases)),
		.threads = g_array_new(FALSE, FALSE, sizeof(struct mc_counted_thread)),
		.thread_indexes = g_hash_table_new(NULL, NULL),
	};
	mc_rows_init(&image->rows);
	return image;
}

void mc_image_destroy(struct mc_image *image)
{
	mc_rows_clear(&image->rows);
	g_ptr_array_unref(image->modules);
	g_array_unref(image->chunks);
	g_array_unref(image->counted_rows);
	g_array_unref(image->releases);
	g_array_unref(image->threads);
	g_hash_table_unref(image->thread_indexes);
	g_free(image->path);
	g_free(image);
}

void mc_image_add_module(struct mc_image *image, const struct memcaller_module *module)
{
	struct memcaller_module *copy = g_memdup2(module, sizeof(*module));

	copy->image = image->id;
	copy->path = g_strdup(module->path);
	copy->build_id = g_memdup2(module->build_id, module->build_id_size);
	g_ptr_array_add(image->modules, copy);
}

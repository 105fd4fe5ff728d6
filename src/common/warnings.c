// SPDX-License-Identifier: MIT
#include "common/warnings.h"

bool mc_vwarn(struct mc_warnings *list, const char *id, bool lossy, const char *format,
	      va_list arguments)
{
	char *text = g_strdup_vprintf(format, arguments);
	void *index;

	if (!list->texts)
		list->texts = g_hash_table_new(g_str_hash, g_str_equal);
	if (g_hash_table_lookup_extended(list->texts, text, NULL, &index)) {
		list->items[GPOINTER_TO_UINT(index)].lossy |= lossy;
		g_free(text);
		return false;
	}
	g_hash_table_insert(list->texts, text, GUINT_TO_POINTER(list->count));
	if (!(list->count & (list->count - 1)))
		list->items = g_renew(struct mc_warning, list->items, MAX(2 * list->count, 1));
	list->items[list->count++] = (struct mc_warning){ g_strdup(id), text, lossy };
	return true;
}

bool mc_warn(struct mc_warnings *list, const char *id, bool lossy, const char *format, ...)
{
	va_list arguments;
	bool added;

	va_start(arguments, format);
	added = mc_vwarn(list, id, lossy, format, arguments);
	va_end(arguments);
	return added;
}

void mc_warnings_merge(struct mc_warnings *list, const struct mc_warnings *more)
{
	for (unsigned int i = 0; i < more->count; i++)
		mc_warn(list, more->items[i].id, more->items[i].lossy, "%s", more->items[i].text);
}

bool mc_warnings_are_lossy(const struct mc_warnings *list)
{
	for (unsigned int i = 0; i < list->count; i++)
		if (list->items[i].lossy)
			return true;
	return false;
}

void mc_warnings_clear(struct mc_warnings *list)
{
	for (unsigned int i = 0; i < list->count; i++) {
		g_free(list->items[i].id);
		g_free(list->items[i].text);
	}
	g_clear_pointer(&list->texts, g_hash_table_unref);
	g_clear_pointer(&list->items, g_free);
	list->count = 0;
}

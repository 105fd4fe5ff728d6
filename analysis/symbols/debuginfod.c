// SPDX-License-Identifier: MIT
#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <glib.h>
#include <unistd.h>

/* libdebuginfod brings curl and a TLS library, which take longer to load than most reports do. */
char *mc_debuginfod_fetch(enum mc_debuginfod_file which, const char *build_id, int *error)
{
	const char *servers = g_getenv("DEBUGINFOD_URLS");
	int (*find)(void *client, const char *build_id, int size, char **path);
	void *(*begin)(void);
	void (*end)(void *client);
	void *library, *client;
	char *path = NULL;
	int descriptor;

	if (!servers || !*servers || *error)
		return NULL;
	library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	if (!library)
		return NULL;
	/* By default it waits for a silent server three times over. */
	g_setenv("DEBUGINFOD_RETRY_LIMIT", "0", FALSE);
	begin = dlsym(library, "debuginfod_begin");
	end = dlsym(library, "debuginfod_end");
	find = dlsym(library, which == MC_DEBUGINFOD_BINARY ? "debuginfod_find_executable"
							    : "debuginfod_find_debuginfo");
	client = begin && end && find ? begin() : NULL;
	if (!client)
		return NULL;
	/* A size of 0 means that the id is text. */
	descriptor = find(client, build_id, 0, &path);
	end(client);
	/* EFBIG: over the user's DEBUGINFOD_MAXSIZE. */
	if (descriptor < 0 && descriptor != -ENOENT && descriptor != -EFBIG)
		*error = -descriptor;
	if (descriptor < 0)
		return NULL;
	close(descriptor);
	return path;
}

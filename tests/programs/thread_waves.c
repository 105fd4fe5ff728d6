// SPDX-License-Identifier: MIT
/*
 * thread_waves [MODE]: waves of threads whose stacks overflow glibc's cache. They fit
 * if the stacks are "small" or each wave is a "single" thread; a "pool" is started only once,
 * and a "restarted" one twice.
 */
#include <pthread.h>

#include "keep.h"
#include "mode.h"

static void *handle_request(void *request)
{
	return request;
}

KEEP_FUNCTION static void serve_wave(int requests, size_t stack_size)
{
	pthread_t threads[400];
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_size);
	for (int i = 0; i < requests; i++)
		pthread_create(&threads[i], &attributes, handle_request, NULL); /* @create */
	for (int i = 0; i < requests; i++)
		pthread_join(threads[i], NULL);
	pthread_attr_destroy(&attributes);
}

int main(int argc, char **argv)
{
	int requests = MODE_IS("single") ? 1 : 24;
	int waves = 600 / requests;

	if (MODE_IS("pool") || MODE_IS("large_pool") || MODE_IS("restarted")) {
		requests = MODE_IS("pool") ? 32 : 400;
		waves = MODE_IS("restarted") ? 2 : 1;
	}
	while (waves--)
		serve_wave(requests, MODE_IS("small") ? 256 << 10 : 8 << 20);
	return 0;
}

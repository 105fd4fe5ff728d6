/* SPDX-License-Identifier: MIT */
/*
 * Fires memcaller's tracepoints itself, with no hooks in the process: here for the copies of a DMA
 * engine. Besides its calls, a program describes itself and its modules, so that they get names.
 */
#define _GNU_SOURCE
#define LTTNG_UST_TRACEPOINT_DEFINE
#include <memcaller/tracepoints.h>

#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FRAMES 64

static uint64_t image;
static char program[PATH_MAX];

static int describe_module(struct dl_phdr_info *info, size_t size, void *unused)
{
	struct memcaller_module module = {
		.image = image,
		.bias = info->dlpi_addr,
		.start = UINT64_MAX,
		.path = *info->dlpi_name ? info->dlpi_name : program,
		.flags = *info->dlpi_name ? 0 : MEMCALLER_MODULE_PROGRAM,
	};
	struct stat file;

	(void)size, (void)unused;
	for (int i = 0; i < info->dlpi_phnum; i++) {
		uint64_t start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;

		if (info->dlpi_phdr[i].p_type != PT_LOAD)
			continue;
		if (start < module.start)
			module.start = start;
		module.end = start + info->dlpi_phdr[i].p_memsz;
	}
	/* Without a build id, these tell the reader that it has the right file. */
	if (stat(module.path, &file) == 0) {
		module.file_size = file.st_size;
		module.file_mtime_ns =
			file.st_mtim.tv_sec * UINT64_C(1000000000) + file.st_mtim.tv_nsec;
		lttng_ust_tracepoint(memcaller, module, &module);
	}
	return 0;
}

static void describe_process(void)
{
	struct memcaller_process process = {
		.image = image,
		.pid = getpid(),
		.kinds = 1 << MEMCALLER_KIND_COPY,
		.path = program,
	};

	lttng_ust_tracepoint(memcaller, process_begin, &image);
	lttng_ust_tracepoint(memcaller, process, &process);
	dl_iterate_phdr(describe_module, NULL);
}

/* Runs only for an event that has passed the session's filter. */
static void unwind(struct memcaller_call *call)
{
	static __thread uintptr_t frames[MAX_FRAMES];
	void *found[MAX_FRAMES];
	int count = backtrace(found, MAX_FRAMES), first = 0;

	while (first < count && (uintptr_t)found[first] != call->caller)
		first++;
	for (int i = first; i < count; i++)
		frames[i - first] = (uintptr_t)found[i];
	call->stack.frames = frames;
	call->stack.depth = count - first;
	call->stack.end =
		count < MAX_FRAMES ? MEMCALLER_STACK_COMPLETE : MEMCALLER_STACK_DEPTH_LIMIT;
}

static __attribute__((noinline)) void dma_copy(uintptr_t to, uintptr_t from, size_t size)
{
	struct memcaller_call call = {
		.image = image,
		.tid = gettid(),
		.op = "dma_copy",
		.size = size,
		.address = to,
		.source = from,
		.caller = (uintptr_t)__builtin_return_address(0),
		.unwind = unwind,
	};

	/* A driver would start the engine here, and set call.duration_ns when it is done. */
	lttng_ust_tracepoint(memcaller, copy, &call);
}

static void send_frames(void)
{
	for (int i = 0; i < 100; i++)
		dma_copy(0x80000000, 0x90000000, 65536);
}

int main(void)
{
	if (getrandom(&image, sizeof(image), 0) < 0 || !realpath("/proc/self/exe", program))
		return 1;
	describe_process();
	send_frames();
	lttng_ust_tracepoint(memcaller, process_end,
			     &(struct memcaller_process_end){ .image = image });
	return 0;
}

/* SPDX-License-Identifier: MIT */
/* Per-call recording: LTTng-UST inside the program. */
#ifndef MC_RUNTIME_TRACER_H
#define MC_RUNTIME_TRACER_H

#include "runtime/call.h"
#include "runtime/state.h"
#include "runtime/thread-ctx.h"

/* liblttng-ust's code, which calls memcpy for each event. Empty until it is located. */
extern struct mc_range mc_tracer_library MC_HIDDEN;

/* Notes where the tracer's libraries are, if they are loaded. */
void mc_tracer_locate(void);

/* From a constructor: it calls dlopen(). */
void mc_tracer_load(void);

/* In a forked child, whose image has begun. */
void mc_tracer_after_fork(void);

/* Before an exec or an _exit. */
void mc_tracer_end_image(void);

/* Registers the tracer's exit handler. They run in reverse, so do this before any other. */
void mc_tracer_await_exit(void);

/* From a destructor, which runs before the tracer's own. */
void mc_tracer_finish(void);

/* Tells sessions, while it still can, that later calls may have no events. */
void mc_tracer_warn_of_gap(void);

/* Ends the events. Returns whether it also told the tracer, which may be the program's, to end. */
bool mc_tracer_stop(void);

/* Slow, but right even before we have loaded it, in a program that links it itself. */
bool mc_tracer_owns(const void *code);

/* The tracer's TLS is allocated on first use, which mustn't be inside malloc. */
void mc_tracer_prepare_thread(void);

/* Lets a probe allocate while its thread is inside malloc, as one with a perf context does. */
void mc_tracer_lend_memory(const struct link_map *library);

/* How to record this call: as an event now or later, in the totals, or not at all. */
enum mc_mode mc_tracer_mode(unsigned int event, const struct mc_regs *frame);

/* With no context, the event has no backtrace. */
void mc_tracer_emit(struct mc_thread_ctx *ctx, const struct mc_call *call, uint64_t duration_ns);

void mc_tracer_emit_free(enum mc_mode mode, uintptr_t block, uint8_t flags, bool selected,
			 const struct mc_regs *frame);

enum mc_news {
	MC_NEWS_OF_CALLS,
	MC_NEWS_SO_FAR,
	MC_NEWS_OF_END,
	MC_NEWS_OF_EXIT,
};

/* Fires the backlog, and then the descriptions that go with the news. */
void mc_tracer_catch_up(enum mc_news news);

/* Takes a module's destructors from the loader, which mustn't have run them. NULL is ignored. */
void mc_hold_destructors(const struct link_map *module);

/* One module's, or with NULL all of them in the order in which they were taken. */
void mc_run_held_destructors(const struct link_map *module);

/* With no collector: a session has been there since this image began, and will be told so. */
void mc_describe_beginning(void);

void mc_describe_all(void);

/* After an event was written: says what is new, or everything if that is due. */
void mc_describe_after(const struct memcaller_call *written, uint64_t now_ns);

/* Of an image that was never described, nothing is said. */
void mc_describe_end(bool exited);

/* Keeps LeakSanitizer's report the program's own. */
void __lsan_disable(void) __attribute__((weak, visibility("default")));
void __lsan_enable(void) __attribute__((weak, visibility("default")));
void __lsan_ignore_object(const void *block) __attribute__((weak, visibility("default")));

static inline bool mc_has_leak_checker(void)
{
	return __lsan_disable && __lsan_enable;
}

/* Brackets the tracer's allocations in this thread. The pairs nest. */
static inline void mc_excuse_leaks(bool excused)
{
	if (mc_has_leak_checker())
		(excused ? __lsan_disable : __lsan_enable)();
}

/* It ignores the loader's blocks, but knows them by their caller, which is now our hook. */
MC_INLINE void mc_excuse_loaders_block(const void *block, uintptr_t caller)
{
	if (unlikely(__lsan_ignore_object) && block && mc_range_has(&mc_loader, caller))
		__lsan_ignore_object(block);
}

/* For a function that calls an allocator: a sanitizer finds the caller by frame pointers. */
#define MC_KEEP_FRAME_POINTER() __asm__ volatile("" : : "X"(__builtin_frame_address(0)))

/*
 * Holds the calls that can't be events when they are made: those from before the tracer is loaded,
 * the loader's own, and any for which the tracer would need malloc. They go out before the next
 * event of any thread, so that a free still comes before the reuse of its address.
 */
struct mc_waiting_event {
	struct memcaller_call payload;
	unsigned int event;
	bool selected; /* a free, of a block that a filter selected */
	uintptr_t frames[];
};

/* Not 0 while any event waits. */
extern size_t mc_backlog_bytes MC_HIDDEN;

/* Copies the payload and its stack. */
void mc_backlog_add(unsigned int event, const struct memcaller_call *payload, bool selected);

typedef void mc_backlog_taker(struct mc_waiting_event *waiting, void *data);

/* Hands over each event, the oldest first. With no taker, drops them. */
void mc_backlog_drain(mc_backlog_taker *take, void *data);

/* In a forked child. */
void mc_backlog_reset(void);

#endif /* MC_RUNTIME_TRACER_H */

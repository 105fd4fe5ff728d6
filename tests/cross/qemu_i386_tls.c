/* SPDX-License-Identifier: MIT */
/*
 * A preload for qemu-i386 7.2, whose threads share one descriptor table. A new thread's TLS
 * replaces its creator's there, and the creator loads it on its next return from a signal handler.
 */
#include <asm/ldt.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
		   void *argument)
{
	__typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
	struct user_desc own = { 0 };
	unsigned int selector;
	int error;

	__asm__("mov %%gs, %0" : "=r"(selector));
	own.entry_number = (selector & 0xffff) >> 3;
	syscall(SYS_get_thread_area, &own);
	error = create(thread, attributes, routine, argument);
	syscall(SYS_set_thread_area, &own);
	return error;
}

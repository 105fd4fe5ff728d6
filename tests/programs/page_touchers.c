// SPDX-License-Identifier: MIT
/* page_touchers MODE: takes known numbers of page faults, from known callers, on known memory. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "keep.h"
#include "mode.h"

#define PAGE ((size_t)getpagesize())
#define CALLER(name, call)                          \
	KEEP_FUNCTION static void name(char *pages) \
	{                                           \
		call;                               \
		KEEP(pages);                        \
	}

KEEP_FUNCTION static char *map_pages(size_t count)
{
	char *pages = mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	KEEP(pages);
	return pages;
}

/* The page with the allocator's header is left out. */
KEEP_FUNCTION static char *allocate_pages(size_t count)
{
	static char *block;

	block = malloc((count + 1) * PAGE);
	KEEP(&block);
	return block + PAGE;
}

KEEP_FUNCTION static void touch(char *pages, size_t count)
{
	for (size_t i = 0; i < count; i++)
		((volatile char *)pages)[i * PAGE] = 1; /* @touch */
}

/* Stacks are dropped while their buffer is full. */
static void let_collector_catch_up(void)
{
	usleep(100000);
}

KEEP_FUNCTION static void touch_calmly(char *pages, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		usleep(2000);
		touch(pages + i * PAGE, 1);
	}
}

CALLER(few, touch_calmly(pages, 7))
CALLER(several, touch_calmly(pages, 40))
CALLER(many, touch(pages, 6000))
CALLER(most, touch(pages, 12000))
CALLER(in_thread, touch(pages, 3000))
CALLER(in_child, touch(pages, 2000))
CALLER(in_flood, touch(pages, 20000))
CALLER(by_read, KEEP(read(open("/dev/zero", O_RDONLY), pages, 1000 * PAGE)))
CALLER(by_populate, KEEP(mlock(pages, 500 * PAGE)))

static volatile size_t few_bytes = 100;

CALLER(clear_first, memset(pages, 0, few_bytes))
CALLER(clear_second, memset(pages, 0, few_bytes))

static void small(void)
{
	char *pages = map_pages(47);

	let_collector_catch_up();
	few(pages);
	several(pages + 7 * PAGE);
}

/* The second block reuses the address of the first. */
static void large(void)
{
	char *pages = map_pages(12000);

	let_collector_catch_up();
	many(pages);
	munmap(pages, 12000 * PAGE);
	let_collector_catch_up();
	most(allocate_pages(12000));
	KEEP(allocate_pages(100000));
}

KEEP_FUNCTION static void small_blocks(void)
{
	for (size_t i = 0; i < 2000; i++)
		KEEP(malloc(PAGE - 16));
}

static void *work(void *pages)
{
	pthread_setname_np(pthread_self(), "toucher");
	in_thread(pages);
	return NULL;
}

static void family(const char *program)
{
	char *inherited = allocate_pages(2000);
	pthread_t threads[2];

	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, work, map_pages(3000));
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	if (fork() == 0) {
		let_collector_catch_up();
		in_child(inherited);
		execl(program, program, "blocks", NULL);
	}
	wait(NULL);
}

/* Fails where the filesystem has no storage to drop its pages to. */
KEEP_FUNCTION static int from_storage(const char *path)
{
	int file = open(path, O_RDWR | O_CREAT, 0600);
	char *pages = map_pages(20);
	struct rusage before, after;

	if (write(file, pages, 20 * PAGE) < 0 || fsync(file) ||
	    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED))
		return 3;
	pages = mmap(NULL, 20 * PAGE, PROT_READ, MAP_SHARED, file, 0);
	madvise(pages, 20 * PAGE, MADV_RANDOM);
	getrusage(RUSAGE_SELF, &before);
	for (size_t i = 0; i < 20; i++)
		KEEP(((volatile char *)pages)[i * PAGE]);
	getrusage(RUSAGE_SELF, &after);
	printf("%ld\n", after.ru_majflt - before.ru_majflt);
	return 0;
}

/* Stops its parent, the collector, so that the buffers overflow. */
static void flood(void)
{
	char *pages = map_pages(20000);

	kill(getppid(), SIGSTOP);
	for (int i = 0; i < 5; i++) {
		in_flood(pages);
		madvise(pages, 20000 * PAGE, MADV_DONTNEED);
	}
	kill(getppid(), SIGCONT);
}

/* With the collector stopped, the buffers of stacks are full before the faults in memset. */
static void without_stacks(void)
{
	char *filler = map_pages(6000), *pages = map_pages(90);
	cpu_set_t one_cpu;

	CPU_ZERO(&one_cpu);
	CPU_SET(sched_getcpu(), &one_cpu);
	sched_setaffinity(0, sizeof(one_cpu), &one_cpu);
	kill(getppid(), SIGSTOP);
	many(filler);
	for (size_t i = 0; i < 90; i += 3) {
		clear_first(pages + i * PAGE);
		clear_first(pages + (i + 1) * PAGE);
		clear_second(pages + (i + 2) * PAGE);
	}
	kill(getppid(), SIGCONT);
}

KEEP_FUNCTION static void churn(long rounds)
{
	for (long i = 0; i < rounds; i++) {
		char *pages = map_pages(2);

		touch(pages, 2);
		munmap(pages, 2 * PAGE);
	}
}

/* Each library takes the address of the one before. */
static void load_in_turn(char **paths)
{
	for (; *paths; paths++) {
		void *library = dlopen(*paths, RTLD_NOW);
		void (*entry)(char *, size_t) = dlsym(library, "entry");

		let_collector_catch_up();
		entry(map_pages(300), PAGE);
		printf("%p\n", (void *)entry);
		dlclose(library);
	}
}

static void *touch_one(void *unused)
{
	touch(map_pages(1), 1);
	return unused;
}

static void short_threads(long count)
{
	for (long i = 0; i < count; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, touch_one, NULL);
		pthread_join(thread, NULL);
	}
}

/* Prints how many faults 4 MiB took, which is few if the kernel had huge pages to give. */
static void huge_pages(void)
{
	const size_t huge = 2 << 20;
	char *pages = map_pages(3 * huge / PAGE);
	struct rusage before, after;

	pages += -(size_t)pages % huge;
	prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
	madvise(pages, 2 * huge, MADV_HUGEPAGE);
	getrusage(RUSAGE_SELF, &before);
	touch(pages, 2 * huge / PAGE);
	getrusage(RUSAGE_SELF, &after);
	printf("%ld\n", after.ru_minflt - before.ru_minflt);
}

/* The old address is mapped again out of memcaller's sight, as the dynamic loader would. */
KEEP_FUNCTION static void remap(void)
{
	char *old = map_pages(100), *new = map_pages(100);
	int segment = shmget(IPC_PRIVATE, 100 * PAGE, 0600);

	new = mremap(old, 100 * PAGE, 100 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, new);
	KEEP(shmat(segment, old, 0));
	shmctl(segment, IPC_RMID, NULL);
	let_collector_catch_up();
	touch(new, 30);
	touch(old, 70);
}

/* The kernel touches a whole block, and the program a little of another. */
KEEP_FUNCTION static int fill_in_kernel(const char *how)
{
	const size_t size = 32 << 20;
	char *pages = allocate_pages(size / PAGE);

	touch(map_pages(10), 10);
	if (!strcmp(how, "huge")) {
		prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
		madvise(pages - (size_t)pages % PAGE, size, MADV_HUGEPAGE);
	}
	if (!strcmp(how, "populate"))
		return !mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
			     0);
	if (!strcmp(how, "getrandom"))
		return getrandom(pages, size - PAGE, 0) < 0;
	return strcmp(how, "not") != 0 && mlock(pages, size);
}

int main(int argc, char **argv)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (MODE_IS("small"))
		small();
	else if (MODE_IS("large"))
		large();
	else if (MODE_IS("blocks"))
		small_blocks();
	else if (MODE_IS("family"))
		family(argv[0]);
	else if (MODE_IS("read"))
		by_read(allocate_pages(1000));
	else if (MODE_IS("populate"))
		by_populate(map_pages(500));
	else if (MODE_IS("storage"))
		return from_storage("pages");
	else if (MODE_IS("libraries"))
		load_in_turn(argv + 2);
	else if (MODE_IS("threads"))
		short_threads(atol(argv[2]));
	else if (MODE_IS("huge"))
		huge_pages();
	else if (MODE_IS("flood"))
		flood();
	else if (MODE_IS("stackless"))
		without_stacks();
	else if (MODE_IS("remap"))
		remap();
	else if (MODE_IS("kernel"))
		return fill_in_kernel(argv[2]);
	else if (MODE_IS("churn"))
		churn(atol(argv[2]));
	else
		return 2;
	return 0;
}

/* SPDX-License-Identifier: MIT */
#include "record/collector/collector.h"

#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "common/error.h"
#include "common/proc.h"

#define DEFAULT_BYTES (sizeof(void *) < 8 ? UINT64_C(128) << 20 : UINT64_C(8) << 30)
#define LARGEST_BYTES (sizeof(void *) < 8 ? UINT64_C(1) << 30 : MC_SHM_MAX_BYTES)
/* Of anything that is limited, leave the program nearly all. */
#define SHARE 16
#define SMALLEST_DEFAULT_BYTES (UINT64_C(1) << 20)
#define MOST_COMMITTED_BYTES (UINT64_C(128) << 20)

/* kernel.shmall counts the whole of a segment, touched or not. */
static uint64_t shared_memory_left(void)
{
	uint64_t pages = mc_proc_number("/proc/sys/kernel/shmall", "", UINT64_MAX), bytes;
	struct shm_info used = { 0 };

	shmctl(0, SHM_INFO, (struct shmid_ds *)&used);
	pages -= MIN(pages, used.shm_tot);
	return g_uint64_checked_mul(&bytes, pages, getpagesize()) ? bytes : UINT64_MAX;
}

/* In overcommit mode 2, the kernel ignores SHM_NORESERVE and charges the segment at once. */
static uint64_t commit_left(void)
{
	uint64_t limit_kib, used_kib;

	if (mc_proc_number("/proc/sys/vm/overcommit_memory", "", 0) != 2)
		return UINT64_MAX;
	limit_kib = mc_proc_number("/proc/meminfo", "CommitLimit:", 0);
	used_kib = mc_proc_number("/proc/meminfo", "Committed_AS:", 0);
	return MIN((limit_kib - MIN(limit_kib, used_kib)) * 1024, SHARE * MOST_COMMITTED_BYTES);
}

static uint64_t default_size(void)
{
	uint64_t limits[] = { mc_limit(RLIMIT_AS), shared_memory_left(), commit_left() };
	uint64_t size = DEFAULT_BYTES;

	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
		size = MIN(size, limits[i] / SHARE);
	return size == DEFAULT_BYTES
		       ? size
		       : MAX(size - MIN(size, sizeof(struct mc_shm)), SMALLEST_DEFAULT_BYTES);
}

static const char *remedy_for(int cause)
{
	switch (cause) {
	case ENOSPC:
		return "Raise kernel.shmall or kernel.shmmni, or remove unused segments (ipcs -m)";
	case EINVAL:
		return "Raise kernel.shmmax";
	case ENOMEM:
		return "Raise ulimit -v, or free some memory";
	default:
		return "The kernel, and any sandbox, must allow System V shared memory";
	}
}

static bool attach_new(struct mc_segment *segment, size_t size)
{
	int saved_errno;

	segment->size = size;
	segment->id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
	if (segment->id < 0)
		return false;
	segment->memory = shmat(segment->id, NULL, 0);
	saved_errno = errno;
	shmctl(segment->id, IPC_RMID, NULL);
	errno = saved_errno;
	if (segment->memory == (void *)-1)
		segment->memory = NULL;
	return segment->memory;
}

static bool admit_group(const struct mc_segment *segment, gid_t group)
{
	struct shmid_ds status;

	if (shmctl(segment->id, IPC_STAT, &status))
		return false;
	status.shm_perm.gid = group;
	status.shm_perm.mode = 0660;
	return !shmctl(segment->id, IPC_SET, &status);
}

bool mc_segment_create(struct mc_segment *segment, const struct mc_collector_options *options,
		       GError **error)
{
	uint64_t rows = options->shm_bytes ?: default_size();
	uint32_t chunks = MAX(rows / MC_CHUNK_BYTES, 1);
	int cause;

	if (rows > LARGEST_BYTES)
		return mc_fail(error, "--arena-size can be at most %uG",
			       (unsigned int)(LARGEST_BYTES >> 30));
	/* Where the machine limits the size of a segment, settle for less. */
	while (!attach_new(segment, MIN(mc_chunk_offset(chunks, chunks), LARGEST_BYTES)) &&
	       !options->shm_bytes && chunks > 1)
		chunks /= 2;
	if (segment->memory &&
	    (options->shm_group == (gid_t)-1 || admit_group(segment, options->shm_group))) {
		/* Only traced programs may count as its users. */
		madvise(segment->memory, segment->size, MADV_DONTFORK);
		madvise(segment->memory, segment->size, MADV_DONTDUMP);
		return true;
	}
	cause = errno;
	mc_fail(error, "can't make the shared memory that programs count in: %s. %s%s",
		g_strerror(cause), remedy_for(cause),
		options->shm_bytes ? ". Or try a smaller --arena-size" : "");
	g_clear_pointer(&segment->memory, shmdt);
	return false;
}

bool mc_segment_in_use(const struct mc_segment *segment)
{
	struct shmid_ds status;

	return shmctl(segment->id, IPC_STAT, &status) || status.shm_nattch > 1;
}

/* SPDX-License-Identifier: MIT */
#include "collector/segment.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include "runtime/arena-format.h"

#define DEFAULT_BYTES (sizeof(void *) < 8 ? UINT64_C(128) << 20 : UINT64_C(8) << 30)
#define LARGEST_BYTES (sizeof(void *) < 8 ? UINT64_C(1) << 30 : MC_ARENA_MAX_BYTES)
/* Under ulimit -v, leave the program nearly all of it. */
#define ADDRESS_SPACE_SHARE 16

static uint64_t default_size(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return DEFAULT_BYTES;
	return MIN(DEFAULT_BYTES, limit.rlim_cur / ADDRESS_SPACE_SHARE);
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
	uint64_t rows = options->arena_bytes ?: default_size();
	uint32_t chunks = MAX(rows / MC_CHUNK_BYTES, 1);
	int cause;

	if (rows > LARGEST_BYTES) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
			    "--arena-size can be at most %uG", (unsigned int)(LARGEST_BYTES >> 30));
		return false;
	}
	/* Where the machine limits shared memory, or commits it all, settle for less. */
	while (!attach_new(segment, MIN(mc_chunk_offset(chunks, chunks), LARGEST_BYTES)) &&
	       !options->arena_bytes && chunks > 1)
		chunks /= 2;
	if (segment->memory &&
	    (options->arena_group == (gid_t)-1 || admit_group(segment, options->arena_group))) {
		/* Only traced programs may count as its users. */
		madvise(segment->memory, segment->size, MADV_DONTFORK);
		madvise(segment->memory, segment->size, MADV_DONTDUMP);
		return true;
	}
	cause = errno;
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause),
		    "can't make the shared memory that programs count in: %s. "
		    "Try a smaller --arena-size, or raise kernel.shmmax and kernel.shmall",
		    g_strerror(cause));
	mc_segment_destroy(segment);
	return false;
}

bool mc_segment_in_use(const struct mc_segment *segment)
{
	struct shmid_ds status;

	return shmctl(segment->id, IPC_STAT, &status) || status.shm_nattch > 1;
}

void mc_segment_destroy(struct mc_segment *segment)
{
	if (segment->memory)
		shmdt(segment->memory);
	segment->memory = NULL;
}

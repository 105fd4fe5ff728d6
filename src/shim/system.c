/* SPDX-License-Identifier: MIT */
/*
 * The system calls that map memory or copy it across the kernel's boundary.
 *
 * libc calls some of them itself, out of an interposer's sight, so their entries are patched to
 * jump here, where the system call is made directly. Their hooks then only pass the call on.
 */
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/clock.h"
#include "runtime/shm.h"
#include "shim/hook.h"
#include "shim/shim.h"
#include "unwind/system.h"

extern void *__curbrk;

static bool failed(struct mc_call *call, intptr_t result)
{
	if (result == -1)
		call->flags = MEMCALLER_CALL_FAILED;
	return result == -1;
}

static void transferred(struct mc_call *call, ssize_t result, int fd, const void *buffer)
{
	/* With MSG_TRUNC the result is the datagram's size, which may be more than was copied. */
	if (!failed(call, result) && (size_t)result < call->size)
		call->size = result;
	call->address = (uintptr_t)buffer;
	call->source = fd;
}

/* The size that is asked for, or 0 if the kernel will refuse the vector. */
static size_t vector_size(const struct iovec *vector, size_t count)
{
	size_t size = 0;

	if (count > IOV_MAX || !mc_is_passable(vector, count * sizeof(*vector)))
		return 0;
	for (size_t i = 0; i < count; i++)
		if (__builtin_add_overflow(size, vector[i].iov_len, &size))
			return 0;
	return size;
}

static size_t message_size(const struct msghdr *message)
{
	return mc_is_passable(message, sizeof(*message))
		       ? vector_size(message->msg_iov, message->msg_iovlen)
		       : 0;
}

/* A guess from the first, which only decides whether the call is timed. */
static size_t messages_size(const struct mmsghdr *messages, unsigned int count)
{
	return count ? count * message_size(&messages->msg_hdr) : 0;
}

static void transferred_messages(struct mc_call *call, int result, int fd,
				 const struct mmsghdr *messages)
{
	call->size = 0;
	for (int i = 0; i < result; i++) {
		const struct msghdr *message = &messages[i].msg_hdr;

		call->size += message->msg_flags & MSG_TRUNC && call->op == MC_OP_recvmmsg
				      ? message_size(message)
				      : messages[i].msg_len;
	}
	call->source = fd;
	failed(call, result);
}

static void changed(struct mc_call *call, intptr_t result, const void *address, bool maps)
{
	call->address = (uintptr_t)address;
	call->maps = !failed(call, result) && maps;
}

static void released(const void *address, size_t size, uint64_t time_ns)
{
	if (mc_history_wanted())
		mc_history_add(&(struct mc_history_entry){ .type = MC_HISTORY_UNMAPPED,
							   .time_ns = time_ns ?: mc_now(),
							   .address = (uintptr_t)address,
							   .size = size });
}

static void remapped(struct mc_call *call, void *result, const void *old, size_t old_size,
		     int flags)
{
	changed(call, (intptr_t)result, result, true);
	if (call->maps && old_size && !(flags & MREMAP_DONTUNMAP))
		released(old, old_size, call->started_ns);
	call->source = (uintptr_t)old;
}

/* The call's size is the break before it. */
static void moved_break(struct mc_call *call, intptr_t result)
{
	uintptr_t now = (uintptr_t)__curbrk, before = call->size ? call->size : now;

	call->size = now > before ? now - before : before - now;
	changed(call, result, (void *)(now > before ? before : now), now > before);
	if (now < before)
		released((void *)now, before - now, call->started_ns);
}

/* Before the call, since afterwards another thread may map the same addresses. */
static size_t unmapping(const void *address, size_t size)
{
	released(address, size, 0);
	return size;
}

/* Before 2.41, as in libc: cancellation is asynchronous while the thread is in the kernel. */
static long cancellable(const struct mc_patch *patch, long number, int fd, const void *buffer,
			size_t size)
{
	ssize_t (*original)(int, const void *, size_t) = patch->original;
	long result;
	int type;

	if (original)
		return original(fd, buffer, size);
	if (__libc_single_threaded)
		return syscall(number, fd, buffer, size);
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
	result = syscall(number, fd, buffer, size);
	pthread_setcanceltype(type, NULL);
	return result;
}

static int raw_brk(void *end)
{
	__curbrk = (void *)syscall(SYS_brk, end);
	if (__curbrk >= end)
		return 0;
	errno = ENOMEM;
	return -1;
}

static void *raw_mremap(void *old, size_t old_size, size_t size, int flags, void *target)
{
	/* The fifth argument is whatever a register held, unless a flag asks for it. */
	return (void *)syscall(SYS_mremap, old, old_size, size, flags,
			       flags & ~MREMAP_MAYMOVE ? target : NULL);
}

static bool can_be_patched(enum mc_op op)
{
	return mc_op_kind(op) == MEMCALLER_KIND_MAP || op == MC_OP_read || op == MC_OP_write;
}

/* "asked" is the size before the call; "outcome" completes the call from its result. */
#define RECORD(type, op, asked, real_call, outcome)                                 \
	struct mc_call call;                                                        \
	type result;                                                                \
                                                                                    \
	mc_call_begin(&call, MC_OP_##op, asked, MC_FRAME_WORDS(MC_CALLER_FRAME())); \
	result = real_call;                                                         \
	outcome

#define HOOK_CALLING(callee, name, op, type, parameters, arguments, asked, outcome)                \
	MC_HOOK(type, name, parameters)                                                            \
	{                                                                                          \
		if (mc_shim_mode(mc_op_kind(MC_OP_##op)) != MC_MODE_OFF &&                         \
		    !about_##name.patched) {                                                       \
			uint32_t patched_calls = mc_self.patched_calls;                            \
			RECORD(type, op, asked, callee arguments, outcome);                        \
                                                                                                   \
			/* What we called may have been a layer over a patched entry. */           \
			if (!can_be_patched(MC_OP_##op) || mc_self.patched_calls == patched_calls) \
				mc_call_end(&call);                                                \
			return result;                                                             \
		}                                                                                  \
		return callee arguments;                                                           \
	}

#define HOOK(name, ...) HOOK_CALLING(MC_REAL(name), name, __VA_ARGS__)

#define PATCH_AS(is_cancellable, name, raw_call, op, type, parameters, arguments, asked, outcome) \
	MC_PATCH(type, name, MC_OP_##op, is_cancellable, parameters)                              \
	{                                                                                         \
		if (mc_mode_of(mc_op_kind(MC_OP_##op)) != MC_MODE_OFF) {                          \
			RECORD(type, op, asked, (type)(raw_call), outcome);                       \
			mc_self.patched_calls++;                                                  \
			mc_call_end(&call);                                                       \
			return result;                                                            \
		}                                                                                 \
		return (type)(raw_call);                                                          \
	}

#define PATCH(...) PATCH_AS(false, __VA_ARGS__)

#define CANCELLABLE(name, raw_call, ...) \
	HOOK(name, __VA_ARGS__)          \
	PATCH_AS(true, name, raw_call, __VA_ARGS__)

#define PATCHED(name, raw_call, ...) \
	HOOK(name, __VA_ARGS__)      \
	PATCH(name, raw_call, __VA_ARGS__)

/* clang-format off */
#define MMAP(offset_type) \
	mc_raw_mmap(address, n, protection, flags, fd, offset), mmap, void *, \
	(void *address, size_t n, int protection, int flags, int fd, offset_type offset), \
	(address, n, protection, flags, fd, offset), n, \
	changed(&call, (intptr_t)result, result, true)

#define MREMAP \
	mremap, void *, (void *old, size_t old_size, size_t n, int flags, void *target), \
	(old, old_size, n, flags, target), n, remapped(&call, result, old, old_size, flags)

#define WITH_BUFFER(op, more_parameters, more_arguments) \
	op, ssize_t, (int fd, void *buffer, size_t n MC_UNWRAP more_parameters), \
	(fd, buffer, n MC_UNWRAP more_arguments), n, transferred(&call, result, fd, buffer)

#define WITH_VECTOR(op, more_parameters, more_arguments) \
	op, ssize_t, (int fd, const struct iovec *vector, int n MC_UNWRAP more_parameters), \
	(fd, vector, n MC_UNWRAP more_arguments), vector_size(vector, n), \
	transferred(&call, result, fd, result > 0 ? vector->iov_base : NULL)

#define WITH_MESSAGE(op) \
	op, ssize_t, (int fd, struct msghdr *message, int flags), (fd, message, flags), \
	message_size(message), \
	transferred(&call, result, fd, \
		    result > 0 && message->msg_iovlen ? message->msg_iov->iov_base : NULL)

#define WITH_MESSAGES(op, more_parameters, more_arguments) \
	op, int, (int fd, struct mmsghdr *messages, unsigned int n, int flags MC_UNWRAP more_parameters), \
	(fd, messages, n, flags MC_UNWRAP more_arguments), messages_size(messages, n), \
	transferred_messages(&call, result, fd, messages)

/* Expands its arguments first, so that a row can share them with another. */
#define ROW(kind, ...) kind(__VA_ARGS__)

/* libc takes a 32-bit offset as unsigned, and programs that map /dev/mem rely on that. */
ROW(PATCHED, mmap, MMAP(unsigned long))
ROW(PATCHED, mmap64, MMAP(int64_t))
ROW(PATCH, mremap, raw_mremap(old, old_size, n, flags, target), MREMAP)
ROW(HOOK_CALLING, ((__typeof__(mremap) *)about_mremap.real), mremap, MREMAP)
PATCHED(munmap, syscall(SYS_munmap, address, n), munmap, int, (void *address, size_t n),
	(address, n), unmapping(address, n), changed(&call, result, address, false))
PATCHED(mprotect, syscall(SYS_mprotect, address, n, protection), mprotect, int,
	(void *address, size_t n, int protection), (address, n, protection), n,
	changed(&call, result, address, protection & PROT_WRITE))
PATCHED(madvise, syscall(SYS_madvise, address, n, advice), madvise, int,
	(void *address, size_t n, int advice), (address, n, advice), n,
	changed(&call, result, address, false))
HOOK(posix_madvise, madvise, int, (void *address, size_t n, int advice), (address, n, advice), n,
     changed(&call, result ? -1 : 0, address, false))
HOOK(pkey_mprotect, mprotect, int, (void *address, size_t n, int protection, int key),
     (address, n, protection, key), n, changed(&call, result, address, protection & PROT_WRITE))
PATCHED(brk, raw_brk(end), brk, int, (void *end), (end), (uintptr_t)__curbrk,
	moved_break(&call, result))

ROW(CANCELLABLE, read, cancellable(&patch_read, SYS_read, fd, buffer, n), WITH_BUFFER(read, (), ()))
ROW(CANCELLABLE, write, cancellable(&patch_write, SYS_write, fd, buffer, n), WITH_BUFFER(write, (), ()))
ROW(PATCH, __read_nocancel, syscall(SYS_read, fd, buffer, n), WITH_BUFFER(read, (), ()))
ROW(PATCH, __write_nocancel, syscall(SYS_write, fd, buffer, n), WITH_BUFFER(write, (), ()))
ROW(HOOK, __read_chk, WITH_BUFFER(read, (, size_t room), (, room)))

ROW(HOOK, pread, WITH_BUFFER(pread, (, long at), (, at)))
ROW(HOOK, pread64, WITH_BUFFER(pread, (, int64_t at), (, at)))
ROW(HOOK, __pread_chk, WITH_BUFFER(pread, (, long at, size_t room), (, at, room)))
ROW(HOOK, __pread64_chk, WITH_BUFFER(pread, (, int64_t at, size_t room), (, at, room)))
ROW(HOOK, __pread64, WITH_BUFFER(pread, (, int64_t at), (, at)))
ROW(HOOK, __pwrite64, WITH_BUFFER(pwrite, (, int64_t at), (, at)))
ROW(HOOK, pwrite, WITH_BUFFER(pwrite, (, long at), (, at)))
ROW(HOOK, pwrite64, WITH_BUFFER(pwrite, (, int64_t at), (, at)))

ROW(HOOK, readv, WITH_VECTOR(readv, (), ()))
ROW(HOOK, writev, WITH_VECTOR(writev, (), ()))
ROW(HOOK, preadv, WITH_VECTOR(preadv, (, long at), (, at)))
ROW(HOOK, preadv64, WITH_VECTOR(preadv, (, int64_t at), (, at)))
ROW(HOOK, preadv2, WITH_VECTOR(preadv, (, long at, int flags), (, at, flags)))
ROW(HOOK, preadv64v2, WITH_VECTOR(preadv, (, int64_t at, int flags), (, at, flags)))
ROW(HOOK, pwritev, WITH_VECTOR(pwritev, (, long at), (, at)))
ROW(HOOK, pwritev64, WITH_VECTOR(pwritev, (, int64_t at), (, at)))
ROW(HOOK, pwritev2, WITH_VECTOR(pwritev, (, long at, int flags), (, at, flags)))
ROW(HOOK, pwritev64v2, WITH_VECTOR(pwritev, (, int64_t at, int flags), (, at, flags)))

ROW(HOOK, recv, WITH_BUFFER(recv, (, int flags), (, flags)))
ROW(HOOK, __recv_chk, WITH_BUFFER(recv, (, size_t room, int flags), (, room, flags)))
ROW(HOOK, recvfrom, WITH_BUFFER(recvfrom, (, int flags, void *peer, socklen_t *peer_size),
				(, flags, peer, peer_size)))
ROW(HOOK, __recvfrom_chk,
    WITH_BUFFER(recvfrom, (, size_t room, int flags, void *peer, socklen_t *peer_size),
		(, room, flags, peer, peer_size)))
ROW(HOOK, send, WITH_BUFFER(send, (, int flags), (, flags)))
ROW(HOOK, __send, WITH_BUFFER(send, (, int flags), (, flags)))
ROW(HOOK, sendto, WITH_BUFFER(sendto, (, int flags, const void *peer, socklen_t peer_size),
			      (, flags, peer, peer_size)))
ROW(HOOK, recvmsg, WITH_MESSAGE(recvmsg))
ROW(HOOK, sendmsg, WITH_MESSAGE(sendmsg))
ROW(HOOK, recvmmsg, WITH_MESSAGES(recvmmsg, (, void *timeout), (, timeout)))
ROW(HOOK, sendmmsg, WITH_MESSAGES(sendmmsg, (), ()))

#if __TIMESIZE == 32
/* What a 32-bit program calls if it was built with _TIME_BITS=64. */
ROW(HOOK, __recvmsg64, WITH_MESSAGE(recvmsg))
ROW(HOOK, __sendmsg64, WITH_MESSAGE(sendmsg))
ROW(HOOK, __recvmmsg64, WITH_MESSAGES(recvmmsg, (, void *timeout), (, timeout)))
ROW(HOOK, __sendmmsg64, WITH_MESSAGES(sendmmsg, (), ()))
#endif
/* clang-format on */

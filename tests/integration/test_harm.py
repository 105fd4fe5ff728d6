"""Beside sanitizers, sandboxes, limits and other tools, the program is as it is alone, and the counts are right."""

import os
from pathlib import Path

import pytest
from toolkit import AS_NOBODY, UNPRIVILEGED, compile_text, needs, needs_root, pkg_config, profile, record, record_with_lttng, report, run, through_sink

COUNTED = "KEEP_FUNCTION void counted(void) { for (int i = 0; i < 10; i++) KEEP(malloc(321)); }\n"
FILTERS = """#include <linux/filter.h>
#include <linux/seccomp.h>
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)
#define ON(call, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), RETURN(action)
#define FILTER(...) do { struct sock_filter rules[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), __VA_ARGS__ }; \\
    struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules }; \\
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter)) exit(99); } while (0)
"""


def program(text, *flags, name="main", **how):
    return compile_text(name, COUNTED + text, "-w", *flags, **how)


def library(name, text, *flags):
    return program(text, "-shared", "-fPIC", *flags, name=name)


def unharmed(*command, user=(), options=(), **how):
    alone = run(*user, *command, **how)
    traced = record(*command, user=user, options=options, **how)
    assert traced.stdout == alone.stdout
    return report(traced.trace)


def says_nothing_lost(*command):
    return "nothing lost" in " ".join(run("memcaller", "report", record(*command).trace).stdout.split())


@needs("clang")
@pytest.mark.parametrize("sanitizer", ["address", "memory", "thread"])
def test_a_sanitizer_that_is_linked_in(sanitizer):
    text = 'int main(void) { KEEP(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)); puts("ran"); }'
    result = unharmed("setarch", "-R", program(text, f"-fsanitize={sanitizer}", compiler="clang"))
    assert result.counts("map", "main", "mmap")[1] >= 4096


@pytest.mark.parametrize("options", [[], ["--calls"]])
def test_the_loaders_blocks_are_no_leaks(options):
    library("plugin", "__thread char own[99];")
    text = 'int main(void) { counted(); dlsym(dlopen("./plugin", RTLD_NOW | RTLD_GLOBAL), "own"); }'
    done = record("setarch", "-R", program(text, "-fsanitize=address"), options=options, status=1)
    assert "3210 byte(s) leaked in 10 " in done.stderr and " in counted " in done.stderr


def test_hooks_call_nothing_that_a_preload_replaces():
    names = "syscall strlen strcmp strncmp memcmp getpid getppid clock_gettime getrusage pthread_getcpuclockid getenv secure_getenv"
    Path("traps.c").write_text("".join(f"void {name}(void) {{ __builtin_trap(); }}\n" for name in names.split()))
    run("gcc", "-w", "-fno-builtin", "-shared", "-fPIC", "-o", "traps.so", "traps.c")
    text = 'int main(int c, char **v) { static char b[9999]; counted(); KEEP(strcpy(b, v[0])); KEEP(read(0, b, sizeof(b))); if (!fork()) counted(); else wait(NULL); }'
    result = profile("sh", "-c", f'LD_PRELOAD="$LD_PRELOAD:{Path.cwd()}/traps.so" exec "$0"', program(text))
    assert result.counts("heap", "counted") == (20, 6420)


@needs_root
def test_the_api_without_the_shared_memory():
    text = '#include <memcaller/memcaller.h>\nint main(void) { memcaller_scope_begin("x"); counted(); memcaller_scope_end(); puts("ran"); }'
    assert record("unshare", "--ipc", program(text, *pkg_config("memcaller"))).stdout == "ran\n"


def test_a_signal_handler_inside_operator_new():
    """The handler's allocation mustn't make the malloc that new goes on to call count again."""
    text = """#include <new>
        static void handle(int) { counted(); } static void make_room() { static int calls; raise(SIGUSR1); if (++calls == 3) throw std::bad_alloc(); }
        KEEP_FUNCTION void work() { try { KEEP(operator new(-1UL / 2)); } catch (...) {} }
        int main() { signal(SIGUSR1, handle); std::set_new_handler(make_room); work(); }"""
    result = profile(program(text, name="main.cc"))
    assert result.counts("heap", "counted") == (30, 9630) and result.sum("failed", "heap", "work") == 1


def test_exec_with_bad_pointers():
    text = """int main(void) { char *bad = (char *)8, *argv[] = { "x", NULL }, *envp[] = { bad, NULL };
        execve(bad, argv, NULL); printf("%d", errno); execve("/bin/true", argv, (char **)bad); printf(" %d", errno);
        execve("/bin/true", argv, envp); printf(" %d", errno); fexecve(open("/bin/true", 0), (char **)bad, envp); printf(" %d", errno); }"""
    assert record(program(text)).stdout == "14 14 14 14"


def test_a_cancelled_read_loses_what_it_does_alone():
    """Before glibc 2.41, libc itself may lose a byte."""
    text = """#include <gnu/libc-version.h>
        int ends[2]; volatile long got;
        void *reader(void *unused) { char byte; for (;;) got += read(ends[0], &byte, 1); }
        int main(void) { char byte; pthread_t thread; pipe(ends);
            for (int i = 0; i < 2000; i++) { pthread_create(&thread, NULL, reader, NULL); usleep(50); write(ends[1], "x", 1);
                pthread_cancel(thread); pthread_join(thread, NULL); }
            close(ends[1]); while (read(ends[0], &byte, 1) > 0) got++;
            printf("%ld", strverscmp(gnu_get_libc_version(), "2.41") < 0 ? 2000 : got); }"""
    done = record(program(text))
    result = report(done.trace)
    assert done.stdout == "2000" and result.counts("io", op="write") == (2001, 2004) and not result["warnings"]


@needs_root
@pytest.mark.parametrize("flags, extra, outcome", [("MCL_CURRENT", 0, "0 1"), ("MCL_CURRENT | MCL_FUTURE", 0, "0 1"), ("MCL_CURRENT", 9, "-1 0")])
def test_mlockall(flags, extra, outcome):
    text = f"""char more[{extra} << 20];
        void *work(void *unused) {{ counted(); return unused; }}
        int main(void) {{ pthread_t thread; pthread_attr_t small; static char status[4096]; KEEP(more); counted(); printf("%d", mlockall({flags}));
            pthread_attr_init(&small); pthread_attr_setstacksize(&small, 1 << 16);
            for (int i = 0; i < 40; i++) {{ if (pthread_create(&thread, &small, work, NULL)) return 1; pthread_join(thread, NULL); }}
            read(open("/proc/self/status", O_RDONLY), status, sizeof(status) - 1); printf(" %d", atoi(strstr(status, "VmLck:") + 6) > 2000); }}"""
    done = record("prlimit", f"--memlock={8 << 20}", "env", "MALLOC_ARENA_MAX=1", program(text), user=AS_NOBODY)
    assert done.stdout == outcome and report(done.trace).counts("heap", "counted") == (410, 410 * 321)


def test_a_limit_on_addresses_that_was_set_before_exec():
    text = 'int main(void) { counted(); printf("%d", malloc(7UL << 30) != NULL); }'
    assert unharmed("sh", "-c", 'ulimit -v 9437184; "$0"', program(text, "-fno-builtin")).counts("heap", "counted") == (10, 3210)


@needs("gdb")
def test_a_breakpoint_on_a_function_that_we_would_patch():
    commands = "-ex", "break write", "-ex", "run", "-ex", "ignore 1 100", "-ex", "continue"
    done = record("gdb", "-q", "-nx", "-batch", *commands, program('int main(void) { write(1, "", 0); write(1, "", 0); return 0; }'))
    assert "exited normally" in done.stdout


def test_no_new_privs_is_no_sandbox():
    text = """static char buffer[32 << 20]; void *work(void *unused) { free(malloc(9)); return unused; }
        int main(void) { pthread_t thread; long pages; prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            for (int i = 0; i < 2000; i++) { pthread_create(&thread, NULL, work, NULL); pthread_join(thread, NULL); }
            fscanf(fopen("/proc/self/statm", "r"), "%*d %ld", &pages); printf("%ld", pages * getpagesize() >> 20);
            read(open("/dev/zero", O_RDONLY), buffer, sizeof(buffer)); }"""
    done = record(program(text, "-fno-builtin"))
    result = report(done.trace)
    assert int(done.stdout) < 24 and result.sum("time_ns", "io") > 0 and not [each for each in result["warnings"] if "seccomp" in each]


@pytest.mark.parametrize("way", ["totals", "calls", "lttng"])
@pytest.mark.parametrize("entry", [
    "FILTER(ON(write, ALLOW), ON(exit, ALLOW), ON(exit_group, ALLOW), RETURN(KILL_PROCESS))",
    "prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT)",
])
def test_a_filter_that_lists_only_the_programs_calls(entry, way):
    leave = "syscall(SYS_exit, 0)" if "STRICT" in entry else "exit(0)"
    text = FILTERS + f"""KEEP_FUNCTION void down(int n) {{ char deep[9000]; KEEP(deep); if (n) down(n - 1); else counted(); KEEP(0); }}
        int main(void) {{ KEEP(malloc(9)); {entry}; down(3); write(1, "ran", 3); {leave}; }}"""
    if way == "lttng":
        done = record_with_lttng(program(text, *pkg_config("memcaller")), timeout=30)
        assert done.stdout == "ran" and any("seccomp" in each for each in through_sink(done.trace)["warnings"])
        return
    done = record(program(text), options=["--calls"] if way == "calls" else [], timeout=30)
    result = report(done.trace)
    assert done.stdout == "ran" and result.counts("heap", "main")[0] == 11 and any("seccomp" in each for each in result["warnings"])


@pytest.mark.parametrize("session", [False, True])
@pytest.mark.parametrize("action", ["pthread_create(&thread, NULL, work, NULL); pthread_exit(NULL)", "if (unshare(CLONE_NEWUSER)) return errno; work(NULL)"])
def test_the_tracers_threads_are_not_in_the_way(action, session):
    text = f'void *work(void *unused) {{ usleep(10000); counted(); printf("ran"); return unused; }} int main(void) {{ pthread_t thread; {action}; }}'
    if run(*UNPRIVILEGED, program(text), status=None).returncode:
        pytest.skip("needs user namespaces")
    built = program(text, *pkg_config("memcaller"))
    if not session:
        assert run(*UNPRIVILEGED, built, timeout=30).stdout == "ran"
        return
    done = record_with_lttng(built, timeout=30)
    result = through_sink(done.trace)
    assert done.stdout == "ran"
    if "unshare" in action:
        assert any("changed namespaces" in warning for warning in result["warnings"])
    else:
        assert result.counts("heap", "counted") == (10, 3210) and result["processes"][0]["ended"]


def test_a_tracers_thread_may_run_before_its_creator_goes_on():
    """On one CPU, a new thread often gets as far as waiting for a daemon."""
    text = "int main(void) { return unshare(CLONE_NEWUSER); }"
    if run(*UNPRIVILEGED, program(text), status=None).returncode:
        pytest.skip("needs user namespaces")
    built = program(text, *pkg_config("memcaller"))
    for _ in range(30):
        run("taskset", "-c", min(os.sched_getaffinity(0)), *UNPRIVILEGED, built)


@pytest.mark.parametrize("rule", ["ON(setsockopt, KILL_PROCESS)", "ON(clone3, ERRNO | EPERM)", "ON(getpgid, KILL)"])
def test_a_filter_that_the_tracer_would_meet(rule):
    text = f"""int main(void) {{ int status; FILTER({rule}, RETURN(ALLOW));
        if (!fork()) exit((counted(), getpgid(0) < 0));
        wait(&status); printf("%d", status & 127); }}"""
    alone = run(program(FILTERS + text)).stdout
    done = record_with_lttng(program(FILTERS + text, *pkg_config("memcaller")), timeout=30)
    assert done.stdout == alone and any("seccomp" in warning for warning in through_sink(done.trace)["warnings"])


def test_mlockall_leaves_the_tracer_out():
    built = program("int main(void) { return mlockall(MCL_CURRENT); }", *pkg_config("memcaller"))
    assert not record_with_lttng("prlimit", f"--memlock={8 << 20}", built).stdout


def test_a_filter_that_allows_our_calls_costs_nothing():
    text = FILTERS + "int main(void) { syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL); FILTER(ON(ptrace, KILL_PROCESS), RETURN(ALLOW)); counted(); }"
    result = profile(program(text))
    assert result.counts("heap", "counted") == (10, 3210) and not result["warnings"]


@pytest.mark.parametrize("start", ['execlp("echo", "echo", "ran", NULL)', 'system("echo ran")'])
def test_a_filter_that_is_inherited(start):
    result = unharmed(program(FILTERS + f"int main(void) {{ FILTER(ON(shmat, KILL_PROCESS), RETURN(ALLOW)); return {start}; }}"))
    assert any("seccomp" in warning and "not recorded" in warning for warning in result["warnings"])


def test_plugins_in_turn_keep_their_names():
    for name in "first", "other":
        library(name, f"KEEP_FUNCTION void {name}(void) {{ char *copy = strdup(getenv(\"PATH\")); KEEP(copy); free(copy); }}")
    text = """int main(void) { for (int i = 0; i < 2000; i++) { const char *name = i % 2 ? "./first" : "./other";
        void *plugin = dlopen(name, RTLD_NOW); ((void (*)(void))dlsym(plugin, name + 2))(); dlclose(plugin); } }"""
    result = profile(program(text))
    assert result.sum("calls", "copy", "first") == result.sum("calls", "copy", "other") == 1000


def test_a_plugin_keeps_its_own_operator_new():
    library("plugin.cc", """static int mine; void *operator new(size_t size) { mine++; return malloc(size); }
        extern "C" int work() { KEEP(new int); return mine; }""", "-fno-inline")
    assert record(program('int main(void) { printf("%d", ((int (*)(void))dlsym(dlopen("./plugin", RTLD_NOW), "work"))()); }')).stdout == "1"


def test_a_function_that_libc_lacks_stays_absent():
    text = """extern void free_sized(void *, size_t) __attribute__((weak));
        int main(void) { printf("%d %d %d", !free_sized, !dlsym(RTLD_DEFAULT, "free_aligned_sized"), !dlsym(RTLD_DEFAULT, "_Znwm")); }"""
    assert unharmed(program(text))["complete"]


def test_a_library_keeps_its_own_wrappers():
    Path("mock.c").write_text("long __wrap_write(int fd, const void *bytes, unsigned long size) { return 42; }")
    mocked = library("mocked", 'long work(void) { return write(-1, "", 0); }', "mock.c", "-Wl,--wrap=write")
    assert record(program('long work(void); int main(void) { printf("%ld", work()); }', mocked)).stdout == "42"


def test_malloc_debugging():
    script = 'LD_PRELOAD="$LD_PRELOAD libc_malloc_debug.so.0" MALLOC_TRACE=log "$0"; grep -c 0x141$ log'
    done = record("sh", "-c", script, program("#include <mcheck.h>\nint main(void) { mtrace(); counted(); }"))
    assert done.stdout == "10\n" and report(done.trace).counts("heap", "counted") == (10, 3210)


def test_a_task_that_shares_its_parents_tls():
    text = """#include <sched.h>
        static char stack[1 << 18], bytes[2][64]; volatile size_t size = 64;
        KEEP_FUNCTION int copy(void *to) { for (int i = 0; i < 1000000; i++) KEEP(memcpy(to, stack, size)); return 0; }
        int main(void) { copy(bytes[0]); clone(copy, stack + sizeof(stack), CLONE_VM | SIGCHLD, bytes[1]); copy(bytes[0]); wait(NULL); }"""
    assert profile(program(text)).counts("copy", "copy") == (3_000_000, 192_000_000)


@pytest.mark.parametrize("flags", [[], ["-Wl,--no-as-needed", "-ljemalloc"]])
def test_a_plugin_that_binds_deeply_has_libcs_malloc(flags):
    library("plugin", "void work(void) { counted(); KEEP(0); }")
    text = 'int main(void) { ((void (*)(void))dlsym(dlopen("./plugin", RTLD_NOW | RTLD_DEEPBIND), "work"))(); }'
    assert profile(program(text, *flags)).counts("heap", "counted") == (10, 3210)


def test_a_plugin_that_binds_deeply():
    library("plugin", "void work(void *block) { counted(); free(block); KEEP(0); }")
    text = """KEEP_FUNCTION void *lend(void) { void *block = malloc(50000); KEEP(block); return block; }
        int main(void) { ((void (*)(void *))dlsym(dlopen("./plugin", RTLD_NOW | RTLD_DEEPBIND), "work"))(lend()); }"""
    result = profile(program(text))
    assert result.counts("heap", "counted") == (10, 3210) and result.sum("live_bytes", "heap", "lend") == 0


def test_what_is_unseen_is_not_called_nothing_lost():
    library("plugin", "")
    assert says_nothing_lost(program("int main(void) { counted(); }"))
    assert not says_nothing_lost(program('int main(void) { counted(); KEEP(dlmopen(LM_ID_NEWLM, "./plugin", RTLD_NOW)); }'))
    assert not says_nothing_lost(program("int main(void) { counted(); }", Path(__file__).parent.parent / "programs/own_functions.c", "-fno-builtin"))


@needs("valgrind")
def test_valgrind_is_named():
    assert any("Valgrind" in warning for warning in profile("valgrind", "-q", program("int main(void) { counted(); }"))["warnings"])


@pytest.mark.parametrize("size", [100, 100_000])
def test_both_recordings_agree_on_a_failed_realloc(size):
    text = f"KEEP_FUNCTION void work(void) {{ void *p = malloc({size}); KEEP(p); KEEP(realloc(p, -1UL / 2)); free(p); KEEP(0); }} int main(void) {{ work(); }}"
    metrics = "calls", "bytes", "failed", "temporary", "live_bytes", "live_blocks", "peak_bytes"
    for options in [], ["--calls"]:
        result = profile(program(text), options=options)
        assert [result.sum(metric, "heap", "work") for metric in metrics] == [2, size, 1, 1, 0, 0, size] and not result["warnings"]


def test_a_truncated_datagram_counts_what_was_copied():
    text = """static char big[4000], small[10]; int ends[2]; struct iovec vector = { small, 10 }; struct mmsghdr message = { { .msg_iov = &vector, .msg_iovlen = 1 } };
        int main(void) { socketpair(AF_UNIX, SOCK_DGRAM, 0, ends); for (int i = 0; i < 3; i++) send(ends[0], big, 4000, 0);
            recv(ends[1], small, 10, MSG_TRUNC); recvmsg(ends[1], &message.msg_hdr, MSG_TRUNC); recvmmsg(ends[1], &message, 1, MSG_TRUNC, NULL); }"""
    result = profile(program(text))
    assert [result.counts("io", op=op) for op in ("recv", "recvmsg", "recvmmsg")] == [(1, 10)] * 3


def test_the_other_names_of_tracked_functions():
    sized = library("sized", "void __libc_free(void *); void free_sized(void *block, size_t size) { KEEP(block); } void free_aligned_sized(void *block, size_t alignment, size_t size) { KEEP(block); }")
    text = """void *__libc_malloc(size_t), __libc_free(void *), free_sized(void *, size_t), free_aligned_sized(void *, size_t, size_t);
        KEEP_FUNCTION void work(void) { __libc_free(__libc_malloc(10)); free_sized(malloc(20), 20); free_aligned_sized(aligned_alloc(64, 64), 64, 64);
            posix_madvise((void *)((long)work & -65536), 4096, POSIX_MADV_WILLNEED); KEEP(0); }
        int main(void) { work(); }"""
    result = profile(program(text, sized))
    assert (*result.counts("heap", "work"), result.sum("live_bytes", "heap", "work")) == (3, 94, 0)
    assert result.sum("calls", "map", "work", "madvise") == 1


@pytest.mark.parametrize("ending", ["raise(SIGTERM)", 'execlp("true", "true", NULL)', "daemon(1, 1)", "abort()"])
def test_blocks_are_never_freed_only_at_an_exit(ending):
    text = f"void *held[999]; int main(void) {{ for (int i = 0; i < 999; i++) held[i] = malloc(4000); {ending}; for (int i = 0; i < 999; i++) free(held[i]); }}"
    result = profile(program(text), status=None)
    assert result.sum("live_bytes", "heap", "main") == 3_996_000 and not result["findings"]

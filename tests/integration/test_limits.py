"""Under limits and in namespaces, memcaller records, and leaves the program its share."""

import mmap
import re
from pathlib import Path

import ctf
import pytest
from toolkit import build, needs_root, pretending, profile, record, report

MIB = 1 << 20
A = (1000, 100_000)
ARENA_SIZE = "awk -v id=$MEMCALLER_ARENA '$2 == id { print $4 }' /proc/sysvipc/shm"


def arena_size(*before):
    finished = record("sh", "-c", f"{ARENA_SIZE}; {build('on_request.c')} >/dev/null", user=before, stdin="a")
    result = report(finished.trace)
    assert result["complete"] and result.counts("copy", "copy_a") == A
    return int(finished.stdout)


@needs_root
def test_a_sixteenth_of_the_shared_memory_that_is_left():
    setup = f'echo {4096 * MIB // mmap.PAGESIZE} >/proc/sys/kernel/shmall; ipcmk --shmem {3072 * MIB} >/dev/null; exec "$@"'
    assert arena_size("unshare", "--ipc", "sh", "-ec", setup, "-") == pytest.approx(64 * MIB, rel=0.002)


@needs_root
def test_no_shared_memory_left_is_named():
    setup = ["unshare", "--ipc", "sh", "-ec", 'echo 10 >/proc/sys/kernel/shmall; exec "$@"', "-"]
    assert "kernel.shmall" in record("true", user=setup, status=125).stderr


@needs_root
@pytest.mark.parametrize("left, taken", [(512, 32), (65536, 128)])
def test_little_is_taken_where_all_of_it_is_committed(left, taken):
    strict = pretending("/proc/sys/vm/overcommit_memory", 2)
    commit = f"CommitLimit: {(1000 + left) * 1024} kB\nCommitted_AS: {1000 * 1024} kB\n"
    memory = pretending("/proc/meminfo", commit + Path("/proc/meminfo").read_text())
    assert arena_size(*strict, *memory) == pytest.approx(taken * MIB, rel=0.002)


@pytest.mark.parametrize("limit", [200, 9216])
def test_a_sixteenth_of_an_inherited_limit_on_addresses(limit):
    assert arena_size("prlimit", f"--as={limit * MIB}") == pytest.approx(limit * MIB / 16, rel=0.002)


def test_calls_past_a_full_arena_take_no_memory():
    def peak_kib(calls):
        done = record(build("many_stacks.c"), 15, 100, calls, options=["--arena-size=64K", "--track=copy"])
        result = report(done.trace)
        assert not result["complete"] and result.sum("calls", "copy") >= calls + (1 << 15)
        return int(done.stdout)

    assert peak_kib(2_000_000) < peak_kib(1) + 4096


def test_a_long_command_line_is_cut():
    words = ["é" * 20] * 20_000
    result = profile("sh", "-c", '"$0"', build("on_request.c"), *words, stdin="a", env={"LC_ALL": "C.UTF-8"})
    assert result["complete"] and result.counts("copy", "copy_a") == A
    assert result["command"].startswith("sh -c") and result["command"].endswith(("é ...", "é  ..."))


@needs_root
@pytest.mark.parametrize("hide_proc", ["true", "mount -t tmpfs none /proc"], ids=["with-proc", "without-proc"])
def test_processes_in_a_pid_namespace_end(hide_proc):
    """The arena holds a third of them. The first must be known to be running all along."""
    loop = f"echo 20000 >/proc/sys/kernel/ns_last_pid; {hide_proc}; for i in $(seq 100); do sleep 0.02; done"
    script = f'(echo a; {loop}; echo a) | "$0"'
    result = profile("unshare", "-mpf", "sh", "-c", script, build("on_request.c"), options=["--arena-size=1M", "--track=copy"])
    assert result["complete"], result["warnings"]
    assert result.counts("copy", "copy_a") == (2000, 200_000)


@pytest.mark.parametrize("kind, remedy", [("copy", "--arena-size"), ("fault", "--depth"), ("kernel", "--depth")])
def test_overflow_rows_get_the_remedy_for_their_limit(kind, remedy):
    trace = ctf.Trace().start().own("totals", kind=kind, flags=6, calls=9).own("process_end", rows=1).write()
    (warning,) = (warning for warning in report(trace)["warnings"] if "no stack" in warning)
    assert re.findall(r"--[\w-]+", warning) == [remedy]

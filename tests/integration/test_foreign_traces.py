"""Traces of LTTng's own libc wrapper and of its kernel tracer."""

from pathlib import Path

import pytest
from ctf import Trace
from toolkit import build, marked_line, open_folder, operator_daemon, report, run

ENOMEM = -12


def record_with_the_wrapper(program, *contexts):
    trace = open_folder() / "trace"
    with operator_daemon() as user:
        run(*user, "lttng", "create", "wrapper", "--output", trace)
        run(*user, "lttng", "enable-event", "-u", "lttng_ust_libc:*,lttng_ust_statedump:*,lttng_ust_lib:*")
        for context in contexts:
            run(*user, "lttng", "add-context", "-u", "-t", context)
        run(*user, "lttng", "start")
        run(*user, "LD_PRELOAD=liblttng-ust-libc-wrapper.so.1", program)
        run(*user, "lttng", "destroy")
    return trace


@pytest.mark.parametrize("flags", [[], ["-no-pie"]], ids=["pie", "fixed"])
def test_the_libc_wrapper_with_callers(flags):
    result = report(record_with_the_wrapper(build("stock_allocations.c", *flags), "ip", "vpid", "vtid"))
    assert result.counts("heap", "keeps_blocks", "malloc") == (10, 1000)
    assert result.sum("live_bytes", "heap", "keeps_blocks") == 1000
    assert result.counts("heap", "zeroes_and_grows", "calloc") == (10, 600)
    assert result.counts("heap", "zeroes_and_grows", "realloc") == (10, 9000)
    assert result.counts("heap", "aligns", "posix_memalign") == (1, 256)
    assert result.sum("live_bytes", "heap", "zeroes_and_grows") == result.sum("live_bytes", "heap", "aligns") == 0
    assert result.sum("failed", "heap", "asks_too_much") == 1 and result.sum("bytes", "heap", "asks_too_much") == 0
    (frame,) = result.frames(result.rows("heap", "keeps_blocks")[0]["stack"])
    assert frame["line"] == marked_line("stock_allocations.c", "kept")


def test_the_old_libc_wrapper_without_callers():
    trace = Trace().event("ust_libc:malloc", size=10, ptr=0x10).event("ust_libc:calloc", nmemb=3, size=7, ptr=0x20)
    trace.event("ust_libc:realloc", in_ptr=0x10, size=1 << 60, ptr=0).event("ust_libc:free", ptr=0x20)
    result = report(trace.write())
    assert result.counts("heap") == (3, 31) and result.sum("live_bytes", "heap") == 10
    assert any("add-context -u -t ip" in warning for warning in result["warnings"])


def switch(trace, cpu, previous, following):
    names = dict(prev_comm=f"task{previous}", next_comm=f"task{following}")
    return trace.event("sched_switch", cpu, prev_tid=previous, next_tid=following, **names)


@pytest.mark.parametrize("old", [True, False], ids=["old names", "new names"])
def test_system_calls_are_paired_by_thread(old):
    trace = Trace(big_endian=old)

    def enter(name, cpu=0, **fields):
        trace.event(("sys_" if old else "syscall_entry_") + name, cpu, **fields)

    def leave(name, result, cpu=0):
        trace.event("exit_syscall" if old else f"syscall_exit_{name}", cpu, ret=result)

    enter("read", count=4096)
    switch(trace, 0, 10, 20)
    calls = [("mmap2", {"len": 8192}, 0x7000), ("mmap", {"len": 1 << 40}, ENOMEM), ("ioctl", {"fd": 1}, 77)]
    calls += [("mremap", {"old_len": 1, "new_len": 300}, 0x9000), ("pwrite64", {"count": 50}, 20)]
    calls += [("brk", {"brk": 0}, 0x5000), ("brk", {"brk": 0x8000}, 0x8000)]
    for name, fields, result in calls:
        enter(name, **fields)
        leave(name, result)
    enter("recvfrom", size=9)
    switch(trace, 0, 20, 0).wait(5)
    switch(trace, 1, 0, 10)
    leave("read", 123, cpu=1)
    switch(trace, 1, 10, 20)
    leave("recvfrom", 9, cpu=1)
    result = report(trace.write(), "--sort=process")
    assert {row["op"]: (row["pid"], row["calls"], row["bytes"]) for row in result["rows"]} == {
        "read": (10, 1, 123),
        "mmap": (20, 2, 8192),
        "mremap": (20, 1, 300),
        "pwrite": (20, 1, 20),
        "brk": (20, 2, 0x3000),
        "recvfrom": (20, 1, 9),
    }
    assert result.sum("failed", "map") == 1 and 0 < result.sum("time_ns", "io") < 1000 and result["complete"]


def test_recvmmsg_of_a_32_bit_program():
    trace = Trace(contexts=["tid"])
    for name in ("recvmmsg_time32", "recvmmsg_time64"):
        trace.event(f"compat_syscall_entry_{name}", context=[5], fd=3)
        trace.event(f"compat_syscall_exit_{name}", context=[5], ret=2)
    assert report(trace.write()).sum("calls", "io", op="recvmmsg") == 2


def test_a_tid_context_replaces_the_scheduler():
    for name, contexts in (("with", ["tid", "pid"]), ("without", [])):
        trace = Trace(contexts=contexts)
        for event, tid, fields in (("entry_read", 5, {"fd": 0}), ("entry_write", 6, {"fd": 1})):
            trace.event(f"compat_syscall_{event}", context=[tid, 5][: len(contexts)], **fields)
        for event, tid, result in (("exit_read", 5, 11), ("exit_write", 6, 22)):
            trace.event(f"compat_syscall_{event}", context=[tid, 5][: len(contexts)], ret=result)
        trace.write(name)
    result = report("with")
    assert {row["op"]: row["bytes"] for row in result["rows"]} == {"read": 11, "write": 22}
    assert result["complete"] and [process["pid"] for process in result["processes"]] == [5]
    assert not report("without")["complete"]


def kernel_allocations():
    trace = Trace()
    for name, site, pointer in (("kmalloc", 0xC001, 8), ("kmalloc_node", 0xC001, 16), ("cache_alloc", 0xD001, 24)):
        trace.event(f"kmem_{name}", call_site=site, ptr=pointer, bytes_req=100, bytes_alloc=128)
    return trace.event("kmem_kfree", call_site=1, ptr=8)


def test_kernel_allocations_by_call_site():
    result = report(kernel_allocations().write())
    rows = [(result.frames(row["stack"])[0], row) for row in result["rows"]]
    assert [(frame["module"], frame["offset"], row["op"], row["bytes"], row["live_bytes"]) for frame, row in rows] == [
        ("[kernel]", 0xC000, "kmalloc", 200, 100),
        ("[kernel]", 0xD000, "kmem_cache_alloc", 100, 100),
    ]


def test_a_sessions_kernel_events_dont_repeat_its_totals():
    kernel_allocations().write("session/kernel")
    Trace().start().own("totals", kind="heap", op="malloc", calls=1, bytes=5).wait(1).own("module").write("session/ust")
    result = report("session")
    assert result.counts("heap") == (1, 5) and any("left out" in warning for warning in result["warnings"])


def test_a_trace_with_nothing_for_us():
    switch(Trace(), 0, 1, 2).event("my_app:tick", count=1).event("lttng_ust_statedump:start").write()
    assert "'memcaller:*'" in run("memcaller", "report", Path("trace"), status=2).stderr

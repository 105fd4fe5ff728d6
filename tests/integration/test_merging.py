"""Chunks, snapshots, sessions, windows and whole fleets of traces: each call counts once."""

from pathlib import Path

import pytest
from ctf import EPOCH, SECOND, Trace
from toolkit import Report, report, run

STACK = [0x2001, 0x3001]


def service(seconds, first=1, image=1):
    """What a session gets from a process that began at 100 s and copies 1,000 bytes a second."""
    trace = Trace().wait(first).end_packets()
    for second in range(first, seconds + 1):
        trace.start(image, start_ns=100 * SECOND, rows=min(second - 1, 1) + (second > 8))
        counts = dict(calls=10 * second, bytes=1000 * second, first_bucket=7, sizes=[10 * second])
        trace.own("totals", image=image, frames=STACK, **counts)
        if second >= 8:
            trace.own("totals", image=image, row=2, kind="fill", op="memset", calls=second - 7, flags=4 * (second == 8))
        trace.end_packets().wait(1)
    return trace


def seconds_covered(result):
    return [round((result["span"][end] - EPOCH) / SECOND) - 100 for end in ("begin_ns", "end_ns")]


def test_chunks_stand_alone_and_add_up_once():
    trace = service(10).own("process_end", rows=2)
    early, late = trace.write("early", slice(5)), trace.write("late", slice(5, None))
    assert report(early).counts("copy") == (50, 5000) and seconds_covered(report(early)) == [0, 5]
    assert "not seen to end" in report(early)["span"]["note"]
    alone = report(late)
    assert alone.counts("copy") == (100, 10000) and alone["complete"] and seconds_covered(alone) == [0, 11]
    assert "from each process's start" in run("memcaller", "report", late).stdout
    assert report(late, early, late)["rows"] == alone["rows"]


def test_a_chunk_too_short_for_its_quiet_rows_says_so():
    result = report(Trace().start(rows=2).own("totals", calls=1).write())
    assert not result["complete"] and "only rows that changed" in result["warnings"][0]


def test_a_window_of_totals():
    trace = service(10).write()
    result = report(trace, "--time=2.5,7.5")
    assert result.counts("copy") == (50, 5000) and result.sum("calls", "fill") == 1
    assert result.rows("copy")[0]["sizes"] == [[64, 50]] and result["span"]["partial"]
    assert sum(bucket["bytes"].get("copy", 0) for bucket in result["timeline"]) == 5000
    assert report(trace, "--time=,3.5").counts("copy") == (40, 4000)
    assert "after the last event" in report(trace, "--time=60,")["warnings"][0]


def test_a_window_leaves_out_what_came_before_a_late_start():
    result = report(service(10, first=6).write(), "--time=0,")
    assert result.counts("copy") == (40, 4000) and result.sum("calls", "fill") == 3
    assert seconds_covered(result) == [6, 10]


def test_a_window_of_calls():
    trace = Trace().start()
    for second in range(10):
        trace.own("heap", op="malloc", size=100, address=16 + second, frames=STACK).wait(1)
    result = report(trace.write(), "--time=2.5,5.5")
    assert result.counts("heap") == (3, 300) and result.sum("live_bytes", "heap") == 600


def test_the_timeline_is_bounded_and_adds_up():
    trace = Trace().start()
    for step in range(2000):
        trace.own("heap", op="malloc", size=1, address=16 + step).own("copy", op="memcpy", size=3).wait(step / 10)
    timeline = report(trace.write())["timeline"]
    assert 128 <= len(timeline) <= 256 and sum(bucket["bytes"].get("copy", 0) for bucket in timeline) == 6000
    sizes = [bucket["heap_bytes"] for bucket in timeline]
    assert sizes == sorted(sizes) and sizes[-1] == 2000


def test_the_heap_grows_in_the_timeline_while_a_long_round_is_written():
    trace = Trace().start()
    for row in range(1, 4):
        trace.own("totals", row=row, kind="heap", op="malloc", calls=1, live_bytes=100).wait(0.03)
    sizes = [bucket["heap_bytes"] for bucket in report(trace.write())["timeline"]]
    assert sizes == sorted(sizes) and set(sizes) - {0} == {100, 200, 300}


@pytest.mark.parametrize("ends", [True, False])
def test_two_sessions_share_their_totals(ends):
    sessions = [service(10).own("process_end", rows=2) if ends else service(10), service(7, first=3)]
    paths = [session.write(f"session{number}") for number, session in enumerate(sessions)]
    assert report(*paths).counts("copy") == (100, 10000)


def calls_during(seconds):
    trace = Trace().wait(seconds[0]).end_packets().start()
    for _ in seconds:
        trace.own("copy", op="memcpy", size=1, frames=STACK).end_packets().wait(1)
    return trace


def test_two_sessions_share_their_calls():
    first = calls_during(range(10)).write("first")
    twin = report(first, calls_during(range(10)).write("twin"))
    later = report(first, calls_during(range(20, 25)).write("later"))
    longer = report(first, calls_during(range(5, 15)).write("longer"))
    assert [(each.sum("calls", "copy"), each["complete"]) for each in (twin, later)] == [(10, True), (15, True)]
    assert longer.sum("calls", "copy") == 15


def test_snapshots_that_overlap_or_leave_a_gap():
    trace = calls_during(range(10))
    parts = [trace.write(f"snapshot{start}", slice(start, start + 4)) for start in (0, 2, 6)]
    assert report(*parts).sum("calls", "copy") == 10 and report(*parts)["complete"]
    gap = report(parts[0], parts[2])
    assert gap.sum("calls", "copy") == 8 and not gap["complete"]


def fleet(folder, size, stacks=1):
    for number in range(size):
        base = 0x100000 * (number + 1)
        trace = Trace(big_endian=number % 2 == 1).own("process", image=number, host=f"host{number % 4}")
        trace.own("module", image=number, start=base, end=base + 0x100000, bias=base, path=f"/opt/{number % 3}/demo")
        for row in range(1, stacks + 1):
            trace.own("totals", image=number, row=row, calls=1, bytes=row, frames=[base + row] * 40)
        trace.own("process_end", image=number, rows=stacks).write(f"{folder}/{number}")
    return folder


def test_hosts_merge_by_build_id():
    folder = fleet("fleet", 8)
    assert [row["calls"] for row in report(folder)["rows"]] == [8]
    assert {row["host"]: row["calls"] for row in report(folder, "--sort=host")["rows"]} == {
        f"host{number}": 2 for number in range(4)
    }


def test_many_processes_of_one_trace_keep_their_kernel_frames_and_owners():
    trace = Trace()
    for image in range(1, 201):
        trace.start(image, pid=image).own("copy", image=image, op="memcpy", size=2, frames=STACK)
        trace.own("totals", image=image, kind="kernel", calls=1, frames=STACK, kernel_stack="copy_user\nsys_read")
        trace.own("totals", image=image, row=2, kind="fault", calls=1, frames=STACK, owner=STACK[1:])
        trace.own("process_end", image=image, rows=2, calls=1)
    result = report(trace.own("totals", image=1, row=2, kind="fault", calls=1).write())
    copy, fault, kernel = result["rows"]
    assert [row["calls"] for row in result["rows"]] == [200] * 3 and result["complete"]
    assert result.names(kernel["stack"])[:2] == ["copy_user", "sys_read"] and kernel["stack"][2:] == copy["stack"]
    assert fault["owner"] == copy["stack"][1:]


def test_many_traces_need_few_descriptors_and_little_memory():
    def peak_kib(size):
        command = ["prlimit", "--nofile=32", "memcaller", "report", "--format=json", "-o", "out"]
        run("/usr/bin/time", "-f%M", "-o", "peak", *command, fleet(f"fleet{size}", size, stacks=100))
        assert Report(Path("out").read_text()).sum("calls", "copy") == 100 * size
        return int(Path("peak").read_text())

    # Kept apart, the added 18,000 rows of 40 frames would take 10 MiB.
    assert peak_kib(200) - peak_kib(20) < 2048

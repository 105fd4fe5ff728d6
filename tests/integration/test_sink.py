"""What the sink makes of memcaller's events, on traces written event by event."""

import json
import os
import random
import re
import stat
from collections import Counter
from pathlib import Path

import pytest
from ctf import Trace
from toolkit import TESTS, Report, needs, prefix, report, run

FAILED, POOL = 1, 2
PRIVATE, ENDED = 1, 2


def site(number):
    return [0x2001 + number]


def by_site(result, metric, kind="heap"):
    totals = Counter()
    for row in result.rows(kind):
        totals[result.frames(row["stack"])[0]["offset"] - 0x2000] += row[metric]
    return +totals


def warned(result, words):
    return any(words in warning for warning in result["warnings"])


def one_row(**fields):
    row = dict(calls=3, bytes=30, frames=site(0)) | fields
    return Trace().start().own("totals", **row).own("process_end", rows=1)


def babeltrace(trace, parameters, **how):
    plugins = f"--plugin-path={prefix()}/lib/babeltrace2/plugins"
    return run("babeltrace2", plugins, trace, "-c", "sink.memcaller.callers", "-p", parameters, **how)


class Heap:
    """The definitions of docs/trace-format.md, worked out the slow way."""

    def __init__(self):
        self.live, self.latest, self.temporary, self.at_peak = {}, {}, Counter(), Counter()

    def held(self):
        return sum((Counter({where: size}) for where, size in self.live.values()), Counter())

    def allocate(self, tid, key, where, size):
        self.live[key] = where, size
        self.latest = {thread: block for thread, block in self.latest.items() if block != key} | {tid: key}
        self.at_peak = max(self.at_peak, self.held(), key=Counter.total)

    def free(self, tid, key):
        where, _ = self.live.pop(key)
        self.temporary[where] += self.latest.get(tid) == key


@pytest.mark.parametrize("seed", range(4))
def test_heap_metrics_follow_their_definitions(seed):
    dice, trace, heap = random.Random(seed), Trace(big_endian=seed == 1).start(), Heap()
    for _ in range(3000):
        tid, where, size = dice.randrange(100, 103), dice.randrange(8), dice.choice([0, 24, 5000, 5 << 30])
        key = address, flags = 16 * dice.randrange(1, 3 if seed == 0 else 60), dice.choice([0, POOL])
        call = dict(cpu=tid % 2, tid=tid, frames=site(where), size=size)
        if key not in heap.live:
            trace.own("heap", op="malloc", address=address, flags=flags, **call)
            heap.allocate(tid, key, where, size)
            continue
        trace.own("free", cpu=tid % 2, tid=tid, address=address, flags=flags)
        if not flags and dice.random() < 0.2:
            trace.own("heap", op="realloc", source=address, flags=FAILED, **call)
        else:
            heap.free(tid, key)
    result = report(trace.write())
    assert by_site(result, "live_bytes") == +heap.held()
    assert by_site(result, "peak_bytes") == +heap.at_peak
    assert by_site(result, "temporary") == +heap.temporary
    assert result.sum("live_blocks", "heap") == len(heap.live)
    assert result.sum("failed", "heap") == result.sum("calls", "heap", op="realloc") > 0
    assert result.sum("bytes", "heap", op="realloc") == 0


def test_calls_and_totals_add_up_across_address_layouts():
    trace = Trace().start(image=1).own("process", image=2)
    trace.own("copy", op="memcpy", size=100, duration_ns=7, frames=site(0))
    trace.own("copy", op="memcpy", size=5, duration_ns=9, caller=site(0)[0])
    trace.own("totals", image=2, calls=3, bytes=30, max_ns=4, first_bucket=4, sizes=[3], frames=[0x702001])
    trace.own("module", image=2, start=0x701000, end=0x800000, bias=0x700000, path="/elsewhere/demo")
    (row,) = report(trace.write())["rows"]
    assert (row["calls"], row["bytes"], row["time_ns"], row["max_ns"]) == (5, 135, 16, 9)
    assert row["sizes"] == [[4, 1], [8, 3], [64, 1]]


def test_generations_and_own_frames():
    trace = Trace().own("process")
    trace.own("module", start=0x500, end=0x600, flags=1, build_id=[3], path="/libmemcaller.so")
    for generation in (1, 5):
        trace.own("module", generation=generation, build_id=[generation], path=f"/lib{generation}.so")
    for generation in (0, 4, 5, 2**31):
        trace.own("copy", op="memcpy", size=generation + 1, generation=generation, frames=[0x501, *site(0)])
    trace.own("fill", op="memset", generation=5, frames=site(0), stack_end=3)
    result = report(trace.write())
    modules = {row["bytes"]: [frame["module"] for frame in result.frames(row["stack"])] for row in result["rows"]}
    assert modules == {1: [None], 5: ["/lib1.so"], 2**31 + 7: ["/lib5.so"], 0: [None]}


def test_an_empty_scope_is_not_an_earlier_one():
    trace = Trace().start()
    for number in range(200):
        trace.own("copy", op="memcpy", size=1, scope="request" if number < 50 else "", frames=site(0))
    assert {row.get("scope"): row["calls"] for row in report(trace.write())["rows"]} == {"request": 50, None: 150}


def test_json_is_valid_and_harmless_for_any_bytes():
    name = bytes(range(1, 256)) + "\u009b\u00e9".encode()
    trace = one_row(scope=name, kind="kernel", kernel_stack=name).own("notice", message=name)
    run("memcaller", "report", "--format=json", "-o", "out.json", trace.write())
    text = Path("out.json").read_text()
    assert not any(0x7F <= ord(letter) <= 0x9F or (letter < " " and letter != "\n") for letter in text)
    scope = json.loads(text)["rows"][0]["scope"]
    assert scope.startswith(name[:127].decode()) and scope.endswith("\ufffd\u009b\u00e9")


def test_estimates_carry_their_error():
    trace = Trace().start(sample_bytes=4096)
    for row, error in ((1, 30), (2, 40)):
        trace.own("totals", row=row, tid=100 + row, flags=1, calls=9, bytes=900, bytes_error=error, frames=site(0))
    result = report(trace.write())
    assert not result["exact"]
    assert [(row["estimated"], row["bytes"], row["bytes_error"]) for row in result["rows"]] == [(True, 1800, 50)]
    assert report(one_row(kind="fault", op="minor", flags=1).write("faults"))["exact"]


def test_short_stacks_give_a_share_and_a_remedy():
    trace = one_row().own("totals", row=2, calls=1, frames=site(1), stack_end=2)
    result = report(trace.write())
    assert result["complete"] and warned(result, "25.0% of calls") and warned(result, "-funwind-tables")


def test_the_depth_is_advised_as_this_user_sets_it():
    for name, setting in (("stock", "MEMCALLER_DEPTH=N"), ("command", "--depth")):
        trace = one_row().own("totals", row=2, calls=1, frames=site(1), stack_end=1)
        assert warned(report((trace.own("recording") if name == "command" else trace).write(name)), setting)


def test_a_noted_copy_costs_what_the_others_do():
    def time_beside(name, **others):
        trace = Trace().start().own("totals", row=1, op="user_copy", calls=1000, bytes=10**6, frames=site(0))
        trace.own("totals", row=2, calls=1, frames=site(1), **others)
        return report(trace.write(name)).sum("time_ns", "copy", op="user_copy")

    assert time_beside("few", bytes=100, time_ns=9999) == 105_000
    assert time_beside("slow", bytes=10**8 - 50, time_ns=4 * 10**7) == 420_000


def discard(trace, count):
    trace.end_packets().discarded = count
    return trace.own("module")


LOSSES = {
    "lost 12 events": lambda trace: discard(trace, 12),
    "lacks 2 rows": lambda trace: trace.own("process_end", rows=3),
    "lacks 5 calls": lambda trace: trace.own("process_end", calls=5),
    "stops before its recording": lambda trace: trace.own("recording", flags=PRIVATE, processes=0),
    "2 recorded processes": lambda trace: trace.own("recording", flags=PRIVATE | ENDED, processes=2),
    "last counts of 1 process": lambda trace: trace.start(2, recording=7).own("recording", flags=PRIVATE | ENDED),
    "the arena is full": lambda trace: trace.own("notice", lossy=1, message="the arena is full"),
    "4 calls have no stack": lambda trace: trace.own("totals", row=2, flags=2, calls=4),
    "only rows that changed": lambda trace: trace.own("totals", image=2, kind="fill"),
}


@pytest.mark.parametrize("words", LOSSES)
def test_every_loss_is_reported(words):
    result = report(LOSSES[words](one_row()).write())
    assert not result["complete"] and warned(result, words)
    assert result.sum("bytes", "copy") == 30


def test_a_count_of_lost_events_that_runs_backwards_stays_small():
    result = report(discard(discard(one_row(), 9), 3).write())
    # babeltrace 2.0 passes the step back on, and 2.1 drops it.
    assert not result["complete"] and result["lost_events"] in (3, 9)


def test_a_whole_recording_is_complete():
    trace = Trace().start(recording=7).own("notice", message="no faults here").own("process_end")
    result = report(trace.own("recording", flags=PRIVATE | ENDED).write())
    assert result["complete"] and not result["span"]["partial"] and result["warnings"] == ["no faults here"]


@pytest.mark.parametrize(
    "fields",
    [
        {"frames": [1] * 513},
        {"stack_end": 5},
        {"time_ns": -1},
        {"tid": 2**31},
        {"first_bucket": 30, "sizes": [1, 1, 1]},
        {"kind": "novel"},
        {"row": 0},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_values_out_of_range_are_left_out(fields):
    result = report(one_row().own("totals", **{"row": 2, "bytes": 1} | fields).write())
    assert not result["complete"] and warned(result, "out of range")
    assert result.sum("bytes", "copy") == 30


@pytest.mark.parametrize("fields", [{"calls": "many"}, {"frames": 1}, {"op": 1}, {"bytes": None}], ids=str)
def test_fields_of_the_wrong_type_are_refused(fields):
    message = run("memcaller", "report", one_row(**fields).write(), status=2).stderr
    assert f"'{next(iter(fields))}' of the event memcaller:totals" in message


@pytest.mark.parametrize("changes", [{}, {"pid": None}])
def test_a_newer_format_is_refused(changes):
    assert "format 3" in run("memcaller", "report", Trace().start(format=3, **changes).write(), status=2).stderr


@pytest.mark.parametrize("stored", ["format-1/totals", "format-1/calls", "format-2/batches", "format-2/totals"])
def test_each_format_stays_readable(stored):
    """Recordings of stock_allocations.c on x86-64, with --track heap. They must never be redone."""
    result = report(TESTS / "traces" / stored)
    fields = ("op", "calls", "bytes", "failed", "live_bytes", "peak_bytes", "temporary")
    rows = [row for row in result["rows"] if result.frames(row["stack"])[0]["module"].endswith("stock_allocations")]
    assert [tuple(row[field] for field in fields) for row in rows] == [
        ("realloc", 10, 9000, 0, 0, 900, 10),
        ("malloc", 10, 1000, 0, 1000, 1000, 0),
        ("calloc", 10, 600, 0, 0, 0, 10),
        ("posix_memalign", 1, 256, 0, 0, 0, 1),
        ("malloc", 1, 0, 1, 0, 0, 0),
    ]
    modules = [Path(frame["module"]).name for frame in result.frames(rows[1]["stack"])]
    assert modules == ["stock_allocations"] * 2 + ["libc.so.6"] * 2 + ["stock_allocations"]
    assert result["complete"] and [process["host"] for process in result["processes"]] == ["example"]


def test_unknown_events_and_fields_are_ignored():
    result = report(one_row(novelty="x").event("memcaller:novel", size=1).write())
    assert result["complete"] and result.counts("copy") == (3, 30)


def test_babeltrace_takes_the_options_as_parameters():
    trace = one_row().own("totals", row=2, kind="fill", calls=1).write()
    ours = report(trace, "--kind=copy", "--top=3")
    ours["warnings"] = [warning.replace(" --", " -p ") for warning in ours["warnings"]]
    ours["diagnostics"] = [{"id": "missing-symbols", "lossy": False, "text": text} for text in ours["warnings"]]
    assert Report(babeltrace(trace, 'format=json,kind="copy",top=3').stdout) == ours and len(ours["rows"]) == 1
    flagged = run("memcaller", "report", trace, "--width=999").stdout
    assert babeltrace(trace, "format=text,width=999").stdout == re.sub("--(sysroot|debug-path)", r"-p \1", flagged)
    assert "unknown option 'kinds'" in " ".join(babeltrace(trace, "kinds=copy", status=1).stderr.split())


@pytest.mark.parametrize("option", ["--format=xml", "--kind=stack", "--metric=x", "--top=-1", "--time=2,1", "--focus=("])
def test_bad_options_are_named(option):
    assert option.split("=")[0] in run("memcaller", "report", option, "absent", status=2).stderr


def test_a_failed_write_is_an_error_and_changes_nothing():
    trace, folder = one_row().write(), Path("out")
    folder.mkdir()
    (folder / "report").write_text("before")
    failed = run("prlimit", "--fsize=100", "memcaller", "report", "--format=json", "-o", "out/report", trace, status=2)
    assert "cannot write out/report" in failed.stderr
    assert {file.name: file.read_text() for file in folder.iterdir()} == {"report": "before"}
    assert "No space" in run("sh", "-c", 'memcaller report "$0" >/dev/full', trace, status=2).stderr
    assert "absent/report" in run("memcaller", "report", "-o", "absent/report", trace, status=2).stderr


@needs("strace")
def test_a_killed_write_leaves_nothing():
    Path("out").mkdir()
    killer = ["strace", "-f", "--trace=write", "--inject=write:signal=KILL"]
    killed = run(*killer, "memcaller", "report", "--format=json", "-o", "out/report", one_row().write(), status=137)
    assert re.search(r'write\(\d+, "\{', killed.stderr) and not os.listdir("out")


@needs("strace")
def test_a_filesystem_without_unnamed_files():
    folder = Path("out").absolute()
    folder.mkdir()
    refuser = ["strace", "-f", f"--trace-path={folder}", "--trace=openat", "--inject=openat:error=EOPNOTSUPP"]
    written = run(*refuser, "memcaller", "report", "--format=json", "-o", folder / "report", one_row().write())
    assert "INJECTED" in written.stderr and os.listdir(folder) == ["report"]
    assert Report((folder / "report").read_text()).counts("copy") == (3, 30)


def test_the_output_keeps_its_link_and_mode():
    Path("private").touch(0o600)
    os.symlink("private", "link")
    run("memcaller", "report", "--format=json", "-o", "link", one_row().write())
    assert Report(Path("private").read_text()).counts("copy") == (3, 30)
    assert Path("link").is_symlink() and stat.S_IMODE(os.stat("private").st_mode) == 0o600

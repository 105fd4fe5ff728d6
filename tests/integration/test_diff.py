"""memcaller diff."""

import contextlib
import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from toolkit import PROGRAMS, build, record, run

SOURCE = "mail_room.cc"
MIB = 1 << 20


@pytest.fixture(scope="module")
def traces():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.chmod(folder, 0o777)
        shifted = Path("shifted.cc").absolute()
        shifted.write_text("\n" * 7 + (PROGRAMS / SOURCE).read_text())
        old, new = build(SOURCE, name="old"), build(shifted, "-O1", "-no-pie", name="new")
        yield SimpleNamespace(
            old=record(old).trace,
            same=record(new).trace,
            more=record(new, 120).trace,
            cardless=record(build(SOURCE, "-DNO_CARDS", name="cardless"), options=["--track=copy"]).trace,
        )


def diff(*arguments, status=0):
    return run("memcaller", "diff", *arguments, status=status)


def changes(*arguments):
    (kind,) = json.loads(diff("--format=json", "--kind=copy", "--focus=wrap", *arguments).stdout)["kinds"]
    return {each["caller"]: (each["status"], each["new"] - each["old"]) for each in kind["callers"]}


def test_another_build_matches(traces):
    assert set(changes(traces.old, traces.same).values()) == {("unchanged", 0)}
    assert "Passed" in diff("--fail-over=0", traces.old, traces.same).stdout


def test_each_sort_of_change(traces):
    assert changes(traces.old, traces.more)["send_parcels"] == ("grew", 20 * MIB)
    assert changes(traces.more, traces.old, "--metric=calls")["send_parcels"] == ("shrank", -20)
    assert changes(traces.old, traces.cardless)["send_cards"] == ("vanished", -1920000)
    assert changes(traces.cardless, traces.old)["send_cards"] == ("appeared", 1920000)


def test_a_line_is_given_only_if_it_has_the_whole_amount(traces):
    assert re.search(r"send_parcels +shifted\.cc:\d+ ", diff(traces.old, traces.more).stdout)
    Path("two.c").write_text("#include <stdlib.h>\nvoid *a, *b;\nint main(int c, char **v) {\na = malloc(9000);\nb = malloc(c);\n}")
    program = build(Path("two.c").absolute())
    assert re.search(r"\+1 B .* main +two\.c$", diff(record(program).trace, record(program, "x").trace).stdout, re.MULTILINE)


def test_the_gate(traces):
    shown = diff("--fail-over=10%", traces.old, traces.more, status=1).stdout
    assert re.search(r"FAIL +grew +\+20\.0 MiB +\+20\.0% +to 120\.0 MiB +send_parcels .* from main", shown)
    diff("--fail-over=19%", traces.old, traces.more, status=1)  # The caller, though not the total.
    diff("--fail-over=20%", traces.old, traces.more)
    diff("--fail-over=0%", traces.more, traces.old)
    diff(traces.old, traces.more)


def test_mappings_inside_libc_are_compared_on_request():
    program = build("worker_arenas.c")
    old, new = record(program, env={"MALLOC_TOP_PAD_": "16777216"}).trace, record(program).trace
    diff("--fail-over=10%", "--metric=calls", old, new)
    assert "worker_arenas.c" in diff("--fail-over=10%", "--metric=calls", "--kind=map", old, new, status=1).stdout


def test_the_floor(traces):
    diff("--fail-over=10%", traces.cardless, traces.old, status=1)
    diff("--fail-over=10%", "--floor=2M", traces.cardless, traces.old)
    diff("--fail-over=10%", "--metric=calls", traces.old, traces.more)
    diff("--fail-over=10%", "--metric=calls", "--floor=19", traces.old, traces.more, status=1)


def test_stripped_builds_are_compared_by_module():
    old, new = (record(build(SOURCE, "-s", level, name=f"room{level}")).trace for level in ("-O1", "-O2"))
    assert "Passed" in diff("--kind=copy", "--fail-over=1%", old, new).stdout
    more = record("./room-O2", 120).trace
    assert "unnamed code in program" in diff("--kind=copy", "--fail-over=10%", old, more, status=1).stdout
    assert "program+0x" in diff("--kind=copy", "--fail-over=10%", new, more, status=1).stdout


def test_a_kind_that_one_side_lacks(traces):
    assert "did not record the kind heap" in diff(traces.cardless, traces.old).stdout
    assert "--track" in diff("--kind=heap", traces.cardless, traces.old, status=2).stderr


def test_an_incomplete_recording_is_refused(traces):
    shutil.copytree(traces.same, "cut")
    Path("cut/memcaller-notices").write_text("The disk filled up.\n")
    refusal = diff("--fail-over=10%", traces.old, "cut", status=2).stderr
    assert "The disk filled up" in refusal and "--allow-incomplete" in refusal
    assert "The disk filled up" in diff("--fail-over=10%", "--allow-incomplete", traces.old, "cut").stdout


def test_a_page_is_written_even_when_the_gate_fails(traces):
    diff("--format=html", "-o", "diff.html", "--fail-over=10%", traces.old, traces.more, status=1)
    assert "send_parcels" in Path("diff.html").read_text()


@pytest.mark.parametrize(
    "options, complaint",
    [
        ("--fail-over=much", "percentage"),
        ("--fail-over=-1%", "percentage"),
        ("--floor=5ms", "amount of bytes"),
        ("--format=pprof", "text, json or html"),
        ("--output=/dev/full", "No space"),
        ("third", "two traces"),
    ],
)
def test_errors(traces, options, complaint):
    assert complaint in diff(options, traces.old, traces.same, status=2).stderr

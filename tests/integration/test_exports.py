"""Each export, read by the tool that it is for."""

import gzip
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hostile import SHOWN, hostile_program
from toolkit import PROGRAMS, build, marked_line, needs, record, report, run

PALLETS, BOXES, LABELS = 3 << 20, 1 << 20, 8192 * 32
FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")


def traced(source, *arguments):
    return record(build(source), *arguments, options=["--track=copy,heap"]).trace


def export(trace, form, *options):
    run("memcaller", "report", trace, f"--format={form}", "-o", form, *options)
    return Path(form)


def folded(trace, *options):
    lines = export(trace, "folded", *options).read_text().splitlines()
    stacks = {tuple(line.rpartition(" ")[0].split(";")): int(line.rpartition(" ")[2]) for line in lines}
    assert len(stacks) == len(lines)
    return stacks


def annotate(profile, *options):
    """The first event's cost for each FILE:FUNCTION, and the whole text."""
    finished = run("callgrind_annotate", "--threshold=100", *options, profile)
    assert finished.stderr == ""
    costs = re.findall(r"^ *([\d,]+) \( ?[\d.]+%\).*?  [^ :]+:(.*) \[.*\]$", finished.stdout, re.MULTILINE)
    return {name: int(cost.replace(",", "")) for cost, name in costs}, finished.stdout


def pprof(profile, *options):
    return run("go", "tool", "pprof", *options, profile, env={"HOME": str(Path.cwd())}).stdout


def pprof_top(profile, *options):
    """(flat, cumulative) for each name."""
    text = pprof(profile, "-top", "-nodefraction=0", *options)
    rows = re.findall(r"^ *(\d+)B? +\S+% +\S+% +(\d+)B? +\S+% +(.*)$", text, re.MULTILINE)
    return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


def test_folded():
    trace = traced("shop_day.c")
    copies = folded(trace, "--kind=copy")
    assert {stack[-4:]: size for stack, size in copies.items() if "ship" in stack} == {
        ("main", "ship", "load_pallets", "memcpy"): PALLETS,
        ("main", "ship", "pack_boxes", "memcpy"): BOXES,
    }
    assert sum(copies.values()) == report(trace).sum("bytes", "copy")

    calls = {(stack[0], *stack[-2:]): count for stack, count in folded(trace, "--metric=calls").items()}
    assert calls["[copy]", "print_labels", "memcpy"] == 8192
    assert calls["[heap]", "lose_receipts", "malloc"] == 1000
    assert list(folded(trace, "--kind=copy", "--focus=pack_boxes").values()) == [BOXES]


@pytest.mark.skipif(not FLAMEGRAPH.exists(), reason="needs flamegraph.pl, from libdevel-nytprof-perl")
def test_flamegraph_draws_folded_stacks():
    trace = record(hostile_program(), options=["--track=copy"]).trace
    drawn = run("perl", FLAMEGRAPH, "--countname=bytes", export(trace, "folded"))
    titles = [title.text for title in ElementTree.fromstring(drawn.stdout).findall(".//{*}title")]
    assert drawn.stderr == ""
    assert "ship (4,194,304 bytes, 94.12%)" in titles
    as_drawn = SHOWN.replace(";", r"\x3b").translate(str.maketrans("<>", "()"))
    assert as_drawn + " (3,145,728 bytes, 70.59%)" in titles


@needs("callgrind_annotate")
def test_callgrind():
    profile = export(traced("shop_day.c"), "callgrind")
    own, text = annotate(profile, "--auto=no", "--show=copy_bytes")
    assert own == {"load_pallets": PALLETS, "pack_boxes": BOXES, "print_labels": LABELS}
    assert re.search(r"Events recorded: +copy_bytes copy_calls .* heap_peak_bytes", text)
    inclusive, _ = annotate(profile, "--auto=no", "--show=copy_bytes", "--inclusive=yes")
    assert (inclusive["ship"], inclusive["main"]) == (PALLETS + BOXES, PALLETS + BOXES + LABELS)
    _, source = annotate(profile, "--auto=yes", "--show=heap_bytes", "--sort=heap_bytes")
    assert re.search(r"20,000,000 .*KEEP\(malloc\(20000\)\)", source)


@needs("callgrind_annotate")
def test_callgrind_counts_a_recursion_once():
    profile = export(traced("many_stacks.c", 4), "callgrind", "--kind=copy", "--metric=calls")
    inclusive, _ = annotate(profile, "--auto=no", "--inclusive=yes")
    assert (inclusive["descend"], inclusive["descend'5"], inclusive["go_left"]) == (16, 16, 15)


@needs("go", "rustc")
def test_pprof_keeps_implementations_of_a_trait_apart():
    run("rustc", "-O", PROGRAMS / "rust_library.rs")
    top = pprof_top(export(record("./rust_library", options=["--track=heap"]).trace, "pprof"), "-unit=B")
    assert {f"<rust_library::{name} as rust_library::Stock>::stock" for name in ("Apples", "Pears")} <= set(top)


@needs("go")
def test_pprof():
    profile = export(traced("shop_day.c"), "pprof")
    top = pprof_top(profile, "-unit=B")
    assert (top["load_pallets"], top["ship"]) == ((PALLETS, PALLETS), (0, PALLETS + BOXES))
    assert pprof_top(profile, "-sample_index=heap_calls", "-tagfocus=op=malloc")["lose_receipts"] == (1000, 1000)


@needs("go")
def test_pprof_has_build_ids_lines_and_inlined_frames():
    profile = export(traced("named_calls.c"), "pprof", "--kind=copy")
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", "named_calls").stdout)[1]
    raw = pprof(profile, "-raw")
    assert re.search(rf"^1: .*/named_calls {build_id}", raw, re.MULTILINE)
    names = "inner", "outer", "worker"
    lines = [rf"{name} \S+named_calls.c:{marked_line('named_calls.c', name)}\b.*" for name in names]
    assert re.search(r"M=1 " + r"\n +".join(lines), raw)
    assert pprof_top(profile, "-unit=B")["outer (inline)"] == (0, 1000)


@needs("go", "callgrind_annotate")
def test_names_stay_text():
    trace = record(hostile_program(), options=["--track=copy"]).trace
    sizes = {stack[-2]: size for stack, size in folded(trace, "--kind=copy").items()}
    assert sizes.pop(SHOWN.replace(";", r"\x3b")) == PALLETS
    assert [size for name, size in sizes.items() if name.startswith(r"<b>app\x3b\x0a\xfe+0x")] == [BOXES]
    assert annotate(export(trace, "callgrind", "--metric=bytes"), "--auto=no")[0][SHOWN] == PALLETS
    assert pprof_top(export(trace, "pprof"), "-unit=B")[SHOWN] == (PALLETS, PALLETS)
    assert b"\x1b[2J" not in gzip.decompress(Path("pprof").read_bytes())


@needs("go", "callgrind_annotate")
def test_an_empty_selection_is_still_a_valid_file():
    trace = traced("shop_day.c")
    assert folded(trace, "--focus=no_such_function") == {}
    assert annotate(export(trace, "callgrind", "--focus=no_such_function"))[0] == {}
    assert pprof_top(export(trace, "pprof", "--focus=no_such_function")) == {}


@pytest.mark.parametrize("form", ["folded", "callgrind", "pprof"])
def test_a_maximum_is_refused(form):
    words = ["memcaller", "report", traced("shop_day.c"), f"--format={form}", "--metric=max", "-o", "out"]
    assert "doesn't add up" in run(*words, status=2).stderr
    assert not Path("out").exists()

"""Reads perf.data files: written ones for the hardware's fields, and perf's own for the join."""

import mmap
import os
import random
import shutil
import subprocess
from pathlib import Path

import perf_data
import pytest
from toolkit import SEED, UNPRIVILEGED, build, fuzz, marked_line, needs, needs_sampling, open_folder, record, report, run

SOURCE = "three_tables.c"
PAGES_PER_MIB = (1 << 20) // mmap.PAGESIZE
PERF_RECORD = ["perf", "record", "--quiet", "--no-buildid-cache", "--mmap-pages=256", "-e", "page-faults:u", "-c1"]


def needs_perf(test):
    return needs("perf")(needs_sampling(test))


def written(data):
    Path("written.data").write_bytes(bytes(data))
    return "--perf-data=written.data"


def table(*options):
    text = run("memcaller", "report", written(perf_data.example()), *options).stdout
    return [" ".join(line.split()) for line in text.splitlines()]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("weight_format", [perf_data.WEIGHT, perf_data.WEIGHT_STRUCT])
def test_data_sources_are_decoded(order, weight_format):
    result = report(written(perf_data.example(order=order, weight_format=weight_format)))
    fields = ("op", "level", "calls", "weight", "snoop", "tlb", "locked", "data_symbol")
    assert {tuple(row[name] for name in fields) for row in result["rows"]} == {
        ("load", "L1", 2, 12, "None", "L1 hit", False, "0x5000"),
        ("load", "LFB", 1, 88, "None", "L1 hit", False, "0x5000"),
        ("load", "L3", 1, 300, "HitM", "L2 miss", True, "0x6040"),
        ("load", "RAM", 1, 200, None, None, False, "0x5000"),
        ("load", "remote RAM", 1, 400, None, None, False, "0x5000"),
        ("store", "L1 miss", 1, 0, None, None, False, "0x5000"),
    }
    assert [(frame["module"], frame["offset"], frame["function"]) for frame in result["frames"]] == [
        ("/opt/absent/server", 0x10, None)
    ]
    assert result["complete"] and any("/opt/absent/server" in warning for warning in result["warnings"])


def test_the_table_has_the_columns_of_perf_mem():
    lines = table()
    assert "overhead samples latency op level symbol object data symbol snoop TLB lock" in lines
    assert "30.0% 1 300 load L3 server+0x10 server 0x6040 HitM L2 miss yes" in lines


def test_sorting_by_level():
    lines = table("--sort=mem")
    first = lines.index("overhead samples latency level") + 1
    assert lines[first : first + 5] == [
        "40.0% 1 400 remote RAM",
        "30.0% 1 300 L3",
        "20.0% 1 200 RAM",
        "8.8% 1 88 LFB",
        "1.2% 2 6 L1",
    ]


def test_stores_alone_are_ranked_by_samples():
    assert [line for line in table("--op=store") if "server+" in line] == ["100.0% 1 store L1 miss server+0x10 server 0x5000"]


def test_lost_samples_are_reported():
    data = perf_data.example()
    data.lose(1234)
    result = report(written(data))
    assert not result["complete"] and any("1234" in warning for warning in result["warnings"])


def test_samples_that_a_filter_dropped_are_not_lost():
    for misc, complete in ((1 << 15, True), (0, False)):
        data = perf_data.example()
        data.add(13, data.pack("Q", 1234) + data.trailer(), misc)
        assert report(written(data))["complete"] == complete


def test_a_cut_file_gives_what_it_has():
    result = report(written(bytes(perf_data.example())[:-20]))
    assert not result["complete"] and result.sum("calls", "access") == 6


@pytest.mark.parametrize(
    "path, cause",
    [("absent", "No such file"), (".", "not a regular file"), ("/etc/passwd", "not a perf.data"), ("head", "header")],
)
def test_bad_files_are_refused(path, cause):
    Path("head").write_bytes(bytes(perf_data.example())[:60])
    assert cause in run("memcaller", "report", "--perf-data", path, status=2).stderr


@pytest.mark.fuzz
def test_damage_never_crashes():
    dice = random.Random(SEED)
    for _ in range(40):
        damaged = bytearray(bytes(perf_data.example()))
        for _ in range(6):
            damaged[dice.randrange(8, len(damaged))] = dice.choice([0, 1, 0x7F, 0xFF])
        assert run("memcaller", "report", written(damaged), status=None, timeout=20).returncode in (0, 2)


def updates(result, owner=None, variable=None):
    rows = result.rows("access", "update")
    if variable:
        return sum(row["calls"] for row in rows if row["data_symbol"] == variable)
    return sum(row["calls"] for row in rows if owner in result.names(row["owner"] or []))


def check_three_tables(result):
    assert updates(result, owner="new_index") == 8 * PAGES_PER_MIB - 1
    assert updates(result, owner="new_cache") == 2 * PAGES_PER_MIB - 1
    assert updates(result, variable="histogram") == PAGES_PER_MIB - 1
    row = max(result.rows("access", "update"), key=lambda row: row["calls"])
    assert result.frames(row["stack"])[0]["line"] == marked_line(SOURCE, "update")
    assert result.frames(row["owner"])[0]["line"] == marked_line(SOURCE, "index")


@needs_perf
@pytest.mark.parametrize(
    "link, extras",
    [("-pie", []), ("-no-pie", ["-z", "-g"]), ("-pie", ["--no-buildid", "--call-graph=dwarf,64", "-e", "dummy:u"])],
)
def test_heap_addresses_get_their_allocating_stack(link, extras):
    perf = [*PERF_RECORD, "-d", "-k", "mono", *extras, "-o", "faults.data", "--"]
    trace = record(build(SOURCE, link), user=perf).trace
    check_three_tables(report(trace, "--perf-data=faults.data"))


@needs_perf
def test_a_forked_child_has_its_parents_owners():
    perf = [*PERF_RECORD, "-d", "-k", "mono", "-o", "faults.data", "--"]
    result = report(record(build("inherited_block.c"), user=perf).trace, "--perf-data=faults.data")
    assert (updates(result, owner="before_fork"), updates(result, owner="after_fork")) == (40, 20)


@needs_perf
@pytest.mark.parametrize("options", [["--track=map,fault"], ["--track=map", "--calls"]], ids=["totals", "calls"])
def test_a_range_that_mremap_left_has_no_owner(options):
    perf = [*PERF_RECORD, "-d", "-k", "mono", "-o", "faults.data", "--"]
    result = report(record(build("page_touchers.c"), "remap", options=options, user=perf).trace, "--perf-data=faults.data")
    owners = [(result.names(row["owner"] or [])[:1], row["calls"]) for row in result.rows("access", "touch") if row["owner"]]
    assert owners == [(["remap"], 30)]


@needs_perf
def test_a_piped_file_without_a_trace_names_code_and_variables():
    with open("piped.data", "wb") as output:
        subprocess.run([*PERF_RECORD, "-d", "-o", "-", "--", build(SOURCE)], stdout=output, check=True)
    result = report("--perf-data=piped.data")
    assert updates(result, variable="histogram") == PAGES_PER_MIB - 1
    assert not any(row["owner"] for row in result["rows"])


@needs_perf
@pytest.mark.parametrize("flags", [["-o", "-"], ["--buildid-mmap", "-o", "faults.data"]], ids=["pipe", "buildid-mmap"])
def test_a_file_with_no_table_of_build_ids_has_the_same_names(flags):
    program = build(SOURCE, "-Wl,--build-id")
    build_id = run("readelf", "-n", program).stdout.split("Build ID: ")[1].split()[0]
    Path(f"debug/.build-id/{build_id[:2]}").mkdir(parents=True)
    run("objcopy", "--only-keep-debug", program, f"debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    run("strip", program)
    kernel = ["-e", "page-faults:k"] if os.geteuid() == 0 else []
    with open("faults.data" if "-" in flags else os.devnull, "wb") as output:
        subprocess.run([*PERF_RECORD, *kernel, "-d", *flags, "--", program], stdout=output, check=True)
    result = report("--perf-data=faults.data", "--debug-path=debug")
    assert updates(result, variable="histogram") == PAGES_PER_MIB - 1
    assert any(frame["function"] for frame in result["frames"] if frame["module"] == "[kernel]") == bool(kernel)


@needs_perf
def test_a_rebuilt_program_gets_no_names():
    run(*PERF_RECORD, "-d", "-o", "faults.data", "--", build(SOURCE))
    build(SOURCE, "-O0")
    result = report("--perf-data=faults.data")
    assert not result.rows("access", "update") and any("three_tables" in warning for warning in result["warnings"])


@needs_perf
def test_another_clock_or_run_gives_no_owner_but_the_remedy():
    program = build(SOURCE)
    trace = record(program, user=[*PERF_RECORD, "-d", "-o", "clock.data", "--"]).trace
    run(*PERF_RECORD, "-d", "-k", "mono", "-o", "run.data", "--", program)
    for path, remedy in (("clock.data", "-k mono"), ("run.data", "in one run")):
        result = report(trace, "--perf-data", path)
        assert not any(row["owner"] for row in result.rows("access"))
        assert any(remedy in warning for warning in result["warnings"])


@needs_perf
def test_a_file_without_addresses_is_refused():
    run(*PERF_RECORD, "-o", "plain.data", "--", "true")
    assert "perf record -d" in run("memcaller", "report", "--perf-data=plain.data", status=2).stderr


def with_perf_script(body):
    folder = open_folder()
    (folder / "perf").write_text(f"#!/bin/sh\n{body}\n")
    (folder / "perf").chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


@needs_perf
def test_record_accesses_drives_perf():
    """The real perf runs with our options, but samples page faults in place of loads."""
    faults = " ".join([shutil.which("perf"), *PERF_RECORD[1:], "-d"])
    env = with_perf_script(f'[ "$1 $2 $3" = "mem record --" ] && shift 3 && exec {faults} "$@"')
    check_three_tables(report(record(build(SOURCE), options=["--accesses"], user=UNPRIVILEGED, env=env).trace))


def test_record_accesses_says_why_not():
    env = with_perf_script("echo no such counters >&2; exit 1")
    finished = record("touch", "ran", options=["--accesses"], env=env, status=125)
    assert "can't record accesses" in finished.stderr and "counters" in finished.stderr
    assert not Path("ran").exists()


@needs("clang")
@needs_perf
def test_the_reader_survives_fuzzing():
    corpus = open_folder()
    (corpus / "little").write_bytes(bytes(perf_data.example()))
    (corpus / "big").write_bytes(bytes(perf_data.example(order=">")))
    for name, extra in (("chains", "-g"), ("packed", "-z")):
        run(*PERF_RECORD, "-d", extra, "-o", corpus / name, "--", "true")
    fuzz("perf_data", 5000, corpus)

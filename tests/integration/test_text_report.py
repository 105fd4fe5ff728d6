"""Blame, and the text report's views."""

import contextlib
import fcntl
import os
import pty
import re
import select
import shutil
import signal
import struct
import subprocess
import tempfile
import termios
import time
from pathlib import Path

import pytest
from ctf import Trace
from toolkit import PROGRAMS, TESTS, build, marked_line, needs, pkg_config, prefix, record, report, run

SOURCE = "mail_room.cc"


@pytest.fixture(scope="module")
def trace():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.chmod(folder, 0o777)
        yield record(build(SOURCE)).trace


def text(*arguments):
    return run("memcaller", "report", *arguments).stdout


def entries(report_text, title):
    """The words of each line under a title."""
    block = re.search(rf"^{title}  .*\n((?:  .*\n)*)", report_text, re.M).group(1)
    # How far a title wraps depends on the times in it.
    return [line.split() for line in re.sub(r"\A( {8}\S.*\n)*", "", block).splitlines()]


def senders(*arguments):
    listed = entries(text(*arguments, "--kind=copy"), "COPIES")
    return [word for words in listed for word in words if word.startswith("send_") and "%" in words[0]]


def on_terminal(*arguments, columns=80, lines=24, **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
    settings = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | env
    shown = b""
    with subprocess.Popen(["memcaller", "report", *arguments], stdout=theirs, env=settings):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 65536):
                shown += piece
    os.close(ours)
    return shown.decode()


def test_a_shared_helper_is_split_by_its_callers(trace):
    shown = text(trace)
    assert senders(trace) == ["send_parcels", "send_letters", "send_cards"]
    assert re.search(rf"100\.0 MiB +100 x 1 MiB .* send_parcels +{SOURCE}:{marked_line(SOURCE, 'parcels')}", shown)
    assert "via wrap > memcpy" in " ".join(shown.split())
    assert "nothing lost" in shown


def test_blame_passes_the_standard_library(trace):
    result = report(trace)
    row = max(result.rows("heap"), key=lambda row: row["calls"])
    blamed = result["frames"][row["blame"]]
    assert row["stack"][0] != row["blame"]
    assert (Path(blamed["file"]).name, blamed["line"]) == (SOURCE, marked_line(SOURCE, "stock"))


def test_blame_passes_templates_without_debug_information():
    result = report(record(build(SOURCE, "-O0", "-g0")).trace)
    row = max(result.rows("heap"), key=lambda row: row["calls"])
    assert "stock" in result["frames"][row["blame"]]["function"]


@pytest.mark.parametrize(
    "option, blamed, caller",
    [("--no-split", "wrap", "wrap"), ("--hide=^wrap$", "send_parcels", "send_parcels"), ("--blame=^main$", "main", "main")],
)
def test_the_user_overrides_blame(trace, option, blamed, caller):
    result = report(trace, option)
    assert result.names([result.rows("copy", "send_parcels")[0]["blame"]]) == [blamed]
    assert caller == entries(text(trace, option, "--kind=copy"), "COPIES")[0][9]


def test_time_counts_nested_calls_once():
    """A helper's malloc has two callers. For one it calls mprotect and faults; a copy ranks between."""
    libc, malloc_site, grows, recycles = 0x200001, 0x2001, 0x3001, 0x4001
    written = Trace().start().own("module", start=0x200000, end=0x300000, flags=0, path="/nowhere/libc.so.6", build_id=[1])
    rows = [
        ("heap", "malloc", 10, [malloc_site, grows]),
        ("map", "mprotect", 6, [libc, malloc_site, grows]),
        ("fault", "minor", 2, [libc + 16, malloc_site, grows]),
        ("heap", "malloc", 2, [malloc_site, recycles]),
        ("copy", "memcpy", 8, [0x5001]),
    ]
    for row, (kind, op, milliseconds, frames) in enumerate(rows, 1):
        written.own("totals", row=row, kind=kind, op=op, calls=1, bytes=1, time_ns=milliseconds * 10**6, frames=frames)
    shown = text(written.write())
    assert "about 20 ms in all: copies 40%, mappings 30%, heap 20%, faults 10%" in shown
    assert [(words[0], words[3]) for words in entries(shown, "TIME")] == [
        ("50.0%", "demo+0x3000"),
        ("40.0%", "demo+0x5000"),
        ("10.0%", "demo+0x4000"),
    ]


def test_time_marks_a_line_that_has_only_part_of_it():
    shown = text(record(build("two_lines.c"), options=["--track=copy,map"]).trace)
    places = {words[3]: words[4:6] for words in entries(shown, "TIME")}
    assert re.fullmatch(r"two_lines.c:\d+, \.\.", " ".join(places["twice"]))
    assert places["once"] == [f"two_lines.c:{marked_line('two_lines.c', 'once')}", "memcpy"]


def test_mappings_list_a_rare_but_huge_call():
    trace = record(build("two_lines.c"), options=["--track=map"]).trace
    huge = rf"1 x 256 MiB .* main +two_lines.c:{marked_line('two_lines.c', 'huge')} +mmap"
    assert re.search(rf"1,000 x .* toggle .*\n.* {huge}", text(trace))
    assert not re.search(huge, text(trace, "--top=1"))


def test_a_call_inside_malloc_shows_its_route():
    shown = text(record(build("worker_arenas.c")).trace, "--op=mprotect")
    assert "none made directly by your code" in " ".join(shown.split())
    assert re.search(r"mprotect +via (new_record > )?malloc\n", shown)


def test_faults_show_toucher_and_owner_and_idle_memory():
    trace = record(build("fresh_buffers.cc")).trace
    shown = text(trace)
    assert re.search(r"idle: store::reserve_cache .* reserved 512\.0 MiB and touched", shown)
    assert "owner:" in entries(shown, "FAULTS")[0]
    assert "store::serve_each" in entries(text(trace, "--kind=heap"), "HEAP")[0]
    assert re.search(r"170\.0 MiB +~?1\d\d\.\d MiB +store::serve_each", text(trace, "--kind=fault"))


def test_sorting_and_filters(trace):
    assert senders(trace, "--sort=calls") == senders(trace, "--metric=calls") == ["send_cards", "send_letters"]
    assert senders(trace, "--sort=calls", "--top=0") == senders(trace)[::-1]
    assert senders(trace, "--top=1") == senders(trace, "--percent-limit=50") == ["send_parcels"]
    assert senders(trace, "--focus=walk_floors") == ["send_cards"]
    assert senders(trace, "--ignore=parcels|cards") == ["send_letters"]
    assert "No calls" in text(trace, "--focus=nowhere")
    assert {row["op"] for row in report(trace, "--op=memcpy")["rows"]} == {"memcpy"}


def test_the_longest_call_ranks(trace):
    result = report(trace)
    longest = max(result.rows("copy"), key=lambda row: row["max_ns"])
    shown = text(trace, "--kind=copy", "--sort=max")
    assert "ranked by longest timed call" in " ".join(shown.split())
    assert re.search(r"send_\w+(?= +mail)", shown).group() in result.names(longest["stack"])


@pytest.mark.parametrize(
    "key, wanted",
    [
        ("symbol", rf"100\.0 MiB .* send_parcels +{SOURCE}\n"),
        ("file", rf"109\.6 MiB .*/{SOURCE}\n"),
        ("dso", r"109\.6 MiB .*/mail_room\n"),
        ("thread", r" 7\.8 MiB .* \d+:letters\n"),
        ("pid", r"109\.6 MiB .* \d+:mail_room\n"),
        ("host,op", rf"109\.6 MiB .* {os.uname().nodename} +memcpy\n"),
    ],
)
def test_grouping(trace, key, wanted):
    assert re.search(wanted, text(trace, "--kind=copy", "--focus=wrap", "--sort", key))


def test_grouping_by_scope():
    Path("scoped.c").write_text(
        "#include <memcaller/memcaller.h>\n"
        'int main(void) { memcaller_scope_begin("in\\033box"); memcaller_note_copy(3 << 20); memcaller_scope_end(); }'
    )
    trace = record(build(Path("scoped.c").absolute(), *pkg_config("memcaller"))).trace
    assert re.search(r"3\.0 MiB .* in\\x1bbox\n", text(trace, "--kind=copy", "--sort=scope"))


def test_trees(trace):
    def names(order):
        lines = [line for line in text(trace, "--kind=copy", "-g", order).splitlines() if "%" in line]
        return re.findall(r"\b[a-z_]{4,}", " ".join(lines))

    assert names("caller")[:4] == ["main", "send_parcels", "wrap", "walk_floors"]
    assert names("callee")[:5] == ["wrap", "send_parcels", "main", "send_letters", "send_cards"]


def test_inclusive_costs_count_recursion_once(trace):
    shown = text(trace, "--kind=copy", "--children", "--metric=calls", "--focus=wrap")
    costs = {words[-1]: (words[1], words[-2]) for words in entries(shown, "COPIES") if "%" in words[0]}
    assert costs["wrap"] == ("32,100", "32,100")
    assert costs["walk_floors"] == ("30,000", "-")
    assert costs["main"] == ("30,100", "-")


def test_histograms(trace):
    shown = text(trace, "--kind=copy", "--histogram")
    assert re.search(r"send_letters .*\n +4 KiB +to < 8 KiB +2,000 +#+\n", shown)


def test_annotated_source_that_has_moved():
    shutil.copy(PROGRAMS / SOURCE, SOURCE)
    trace = record(build(Path(SOURCE).absolute())).trace
    Path("moved").mkdir()
    Path(SOURCE).rename(f"moved/{SOURCE}")
    assert "--source-path" in text(trace, "--kind=copy", "--list=wrap")
    shown = text(trace, "--kind=copy", "--list=wrap|parcels", "--source-path=absent:moved")
    assert re.search(rf"109\.6 MiB +109\.6 MiB +{marked_line(SOURCE, 'wrap')} +KEEP\(memcpy", shown)
    assert re.search(rf"\n +100\.0 MiB +{marked_line(SOURCE, 'parcels')} +wrap\(1 << 20\)", shown)


def test_annotated_source_that_has_changed():
    source = Path(shutil.copy(PROGRAMS / SOURCE, SOURCE)).absolute()
    program = build(source)
    trace = record(program).trace
    assert "newer than" not in text(trace, "--kind=copy", "--list=wrap")
    os.utime(source, ns=(0, program.stat().st_mtime_ns + 1))
    assert "newer than the recorded build" in text(trace, "--kind=copy", "--list=wrap")


def test_a_buffer_that_grew_is_not_called_reserved():
    assert "collect" not in text(record(build("growing_array.c")).trace, "--kind=fault").partition("faulted in")[2]


def test_instances_of_a_template_share_a_row():
    trace = record(build("template_twice.cc")).trace
    assert len(re.findall(r" make +template_twice", shown := text(trace, "--kind=heap", "--top=0"))) == 1 and "2 x 250 B" in shown
    assert len(re.findall(r" make<\w+>\(\) +template_twice", text(trace, "--kind=heap", "--top=0", "--full-names"))) == 2


def test_templates_are_shortened_unless_asked(trace):
    assert "Shelf::stock" in text(trace, "--kind=heap")
    assert "Shelf<long>::stock(int)" in text(trace, "--kind=heap", "--full-names")


@pytest.mark.parametrize("columns, lines", [(80, 24), (60, 30), (140, 50)])
def test_it_fits_the_terminal(trace, columns, lines):
    shown = on_terminal(trace, columns=columns, lines=lines, NO_COLOR="1").splitlines()
    assert len(shown) < lines and max(map(len, shown)) <= columns
    assert any("send_parcels" in line for line in shown)


def test_colour_is_for_terminals(trace):
    assert "\033[" in on_terminal(trace) and "\033[" in text(trace, "--color=always")
    plain = on_terminal(trace, NO_COLOR="1"), on_terminal(trace, TERM="dumb"), on_terminal(trace, "--color=never")
    assert "\033" not in "".join(plain) + text(trace)


def test_a_stripped_program_with_a_hostile_name():
    program = build(SOURCE, "-s", name=os.fsdecode(b"bell\a\033[2J\n\xff"))
    trace = record(program).trace
    for view in ("--top=3", "--children", "--histogram", "--call-graph=callee", "--sort=dso,pid"):
        shown = text(trace, view)
        assert r"bell\x07\x1b[2J\x0a\xff" in shown and not re.search("[\a\033\ufffd]", shown)
    assert re.search(r"100 x 1 MiB .*\+0x[0-9a-f]+", text(trace))


def test_an_error_escapes_a_name_as_a_report_does():
    assert r"a\xe2\x80\xaeb\x1b" in run("memcaller", "report", "a\u202eb\033", status=2).stderr


@pytest.mark.parametrize("strip", [[], ["-s"]])
def test_unwind_tables_are_advised_only_for_compiled_code(strip):
    def warning(*flags):
        (only,) = report(record(build("bare_entry.c", "entry.o", *strip, *flags), options=["--track=heap"]).trace)["warnings"]
        return only

    no_tables = "-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"
    build("bare_entry.c", "-c", "-DENTRY", *no_tables, name="entry.o")
    assert "cut short" in warning() and "-funwind-tables" not in warning()
    assert "-funwind-tables" in warning(*no_tables)


def test_estimates_are_labelled():
    shown = text(record(build(SOURCE), options=["--sample=65536"]).trace)
    assert re.search(r"~[\d.]+ MiB", shown) and "Sampled every 64 KiB" in shown


@needs("babeltrace2")
def test_options_are_sink_parameters(trace):
    plugins = f"--plugin-path={prefix()}/lib/babeltrace2/plugins"
    parameters = 'kind=copy,children=true,top=4,hide="wrap",percent-limit=1.5,width=70'
    flags = "--kind=copy", "--children", "--top=4", "--hide=wrap", "--percent-limit=1.5", "--width=70"
    shown = run("babeltrace2", plugins, trace, "-c", "sink.memcaller.callers", "-p", parameters).stdout
    assert entries(shown, "COPIES") == entries(text(trace, *flags), "COPIES")


@needs("babeltrace2")
def test_the_sink_advises_parameters_and_no_flags():
    program = build("lost_sessions.cc")
    trace = record(program, "--top", "3").trace

    def sink(*parameters, status=0):
        plugins = f"--plugin-path={prefix()}/lib/babeltrace2/plugins"
        finished = run("babeltrace2", plugins, trace, "-c", "sink.memcaller.callers", *parameters, status=status)
        return " ".join((finished.stdout + finished.stderr).split())

    assert "--top 3" in sink() and "More with -p kind=" in sink()
    assert "-p suppressions" in sink("-p", "kind=heap")
    assert "-p top: 'x'" in sink("-p", "top=x", status=1)
    program.unlink()
    for shown in sink("-p", "top=3"), sink("-p", "format=json"):
        assert "-p sysroot or -p debug-path" in shown and "--debug-path" not in shown


@pytest.mark.parametrize(
    "options, complaint",
    [
        ("--sort=colour", "choose from line, function"),
        ("--sort=calls,bytes", "choose one"),
        ("--kind=copy --metric=peak", "peak_bytes"),
        ("--call-graph=up", "caller or callee"),
        ("--children --histogram", "choose one"),
        ("--children --format=json", "text format"),
        ("--list=nowhere", "no function"),
        ("--color=red", "always or never"),
        ("--percent-limit=nan", "percentage"),
    ],
)
def test_bad_options(trace, options, complaint):
    assert complaint in run("memcaller", "report", trace, *options.split(), status=2).stderr


def test_a_site_that_leads_to_two_calls_is_no_nesting():
    """A function that ends in a tail call to memcpy, and otherwise grows its buffer."""
    written = Trace().start()
    written.own("totals", row=1, calls=5, bytes=50, time_ns=3 * 10**6, frames=[0x2001, 0x3001])
    written.own("totals", row=2, kind="map", op="mmap", calls=1, time_ns=10**6, frames=[0x4001, 0x2001, 0x3001])
    shown = text(written.write())
    assert "about 4.0 ms in all" in shown and "memcpy > mmap" not in shown


def test_kernel_chains_are_explained():
    chain = "copy_user_generic_unrolled\nobscure_helper\ngeneric_perform_write\nksys_write"
    written = Trace().start(kinds=64).own("totals", kind="kernel", op="copy", calls=9, frames=[0x2001], kernel_stack=chain)
    shown = text(written.write())
    assert re.findall(r"^ +> (\w+): \w", shown, re.M) == ["ksys_write", "generic_perform_write", "copy_user_generic_unrolled"]


def test_losses_are_told_first_and_last():
    written = Trace().start().own("totals", calls=5, bytes=50, frames=[0x2001])
    shown = text(written.own("notice", lossy=1, message="The arena filled up.").write())
    assert "INCOMPLETE" in shown.splitlines()[0] and "The arena filled up." in shown
    assert "nothing lost" not in shown and "exact" not in shown


def test_a_long_read_shows_progress_and_clears_it():
    trace = record(build(TESTS / "bench/loads.c"), "memcpy_storm", 200_000, 1, options=["--calls"]).trace
    ours, theirs = pty.openpty()
    command = ["memcaller", "report", "-o", "report", trace]
    with subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}, process_group=0) as reader:
        # Holding it back, with the child that does the reading, makes the read a long one on any machine.
        while not select.select([ours], [], [], 0.01)[0] and reader.poll() is None:
            os.killpg(reader.pid, signal.SIGSTOP)
            time.sleep(0.3)
            os.killpg(reader.pid, signal.SIGCONT)
    os.close(theirs)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    assert re.fullmatch(r"(\r\x1b\[KReading: [\d,]+ events, [\d.]+%)+\r\x1b\[K", shown)

"""Each finding fires on its program, not on a look-alike, and goes when its remedy is applied."""

import re
from pathlib import Path

import pytest
from toolkit import build, marked_line, profile, record, report, run


def found(result, name):
    return [finding for finding in result["findings"] if finding["id"] == name]


def the_finding(result, name, caller):
    (finding,) = found(result, name)
    assert caller in result.names(finding["stack"])
    return finding


def settings_in(finding):
    """The environment variables that the advice spells out."""
    return dict(re.findall(r"\b([A-Z_]+)=([\w.=]+)", finding["try"]))


def test_arena_growth():
    program = build("worker_arenas.c")
    result = profile(program)
    finding = the_finding(result, "arena-growth", "load_records")
    before = result.sum("calls", "map", op="mprotect")
    assert before > 5000 and "worker_arenas.c:" in finding["why"]
    assert not found(result, "thread-stack-churn")
    assert len(settings_in(finding)) == 2
    for name, value in settings_in(finding).items():
        mended = profile(program, env={name: value})
        assert mended.sum("calls", "map", op="mprotect") < before / 100
        assert not found(mended, "arena-growth")


def test_thread_stack_churn():
    program = build("thread_waves.c")
    result = profile(program)
    finding = the_finding(result, "thread-stack-churn", "serve_wave")
    before = result.sum("calls", "map", op="mprotect")
    assert before > 400 and f"thread_waves.c:{marked_line('thread_waves.c', 'create')}" in finding["why"]
    assert not found(result, "arena-growth")
    for mended in profile(program, "small"), profile(program, "pool"), profile(program, env=settings_in(finding)):
        assert mended.sum("calls", "map", op="mprotect") < before / 10
        assert not mended["findings"]


def test_fresh_buffers():
    program = build("fresh_buffers.cc")
    result = profile(program)
    finding = the_finding(result, "fresh-buffers", "store::serve_each")
    assert "5 buffers of 34 MiB" in finding["why"]
    for mended in profile(program, "reuse"), profile(program, env=settings_in(finding)):
        assert mended.sum("calls", "fault") < result.sum("calls", "fault") / 4
        assert not found(mended, "fresh-buffers")


def test_small_io():
    program = build("small_writes.c")
    result = profile(program)
    assert "30,000 write system calls" in the_finding(result, "small-io", "log_lines")["why"]
    mended = profile(program, "buffered")
    assert mended.sum("bytes", "io", op="write") == result.sum("bytes", "io", op="write")
    assert mended.sum("calls", "io", op="write") < 300
    assert not mended["findings"]


def test_realloc_growth():
    result = profile(build("growing_array.c"))
    assert "20,000 times" in the_finding(result, "realloc-growth", "collect")["why"]


def test_temporary_allocations():
    trace = record(build("scratch_blocks.c")).trace
    finding = the_finding(report(trace), "temporary-allocations", "format_message")
    assert "300,000 blocks, 96 B" in finding["why"]
    shown = " ".join(run("memcaller", "report", trace).stdout.split())
    assert f"why: {finding['why']}" in shown and f"try: {finding['try']}" in shown
    assert not report(trace, "--ignore=format_message")["findings"]
    assert not report(trace, "--kind=copy")["findings"]


@pytest.mark.parametrize(
    "source, mode, kind, at_least",
    [
        ("worker_arenas.c", "recycle", "heap", 12000),
        ("worker_arenas.c", "guards", "map", 12000),
        ("thread_waves.c", "single", "map", 600),
        ("fresh_buffers.cc", "keep", "fault", 2500),
        ("small_writes.c", "pages", "io", 30000),
        ("growing_array.c", "doubling", "heap", 8000),
        ("growing_array.c", "same", "heap", 20000),
        ("scratch_blocks.c", "queued", "heap", 300000),
        ("lost_sessions.cc", "tidy", "heap", 1500),
    ],
)
def test_look_alikes(source, mode, kind, at_least):
    result = profile(build(source), mode)
    assert result.sum("calls", kind) >= at_least
    assert result["findings"] == []


def test_a_quiet_program():
    assert profile("true")["findings"] == []


def test_leak_and_its_suppressions():
    trace = record(build("lost_sessions.cc")).trace
    assert "1.9 MiB in 500 blocks" in the_finding(report(trace), "leak", "open_session")["why"]

    def leaks_with(content):
        Path("known").write_bytes(content)
        return len(found(report(trace, "--suppressions=known"), "leak"))

    for content in (
        b"leak:open_session",
        b"\xef\xbb\xbfleak:serve_clients\r\n",
        b"# known\r\n\r\n  \r\n  leak: ^open_*n$  # for good\r\n",
        b"leak:other\rlost_sessions.cc\r",
        "leak:open_session\r\n".encode("utf-16"),
    ):
        assert leaks_with(content) == 0, content
    for content in (b"", b"\n\n", b"leak:^session", b"leak:open.session", b"# leak:open_session", b"std::thread"):
        assert leaks_with(content) == 1, content


@pytest.mark.parametrize(
    "content, complaint",
    [(b"\nleak:\n", "known:2"), (b"race:f", "leak:FUNCTION"), (b"{\n name\n}", "known:1"), (b"a\0b", "UTF-8")],
)
def test_bad_suppressions_stop_a_run_before_it_starts(content, complaint):
    Path("known").write_bytes(content)
    assert complaint in run("memcaller", "run", "--suppressions=known", "--", "touch", "ran", status=125).stderr
    assert not Path("ran").exists()

"""Each finding fires on its program, not on a look-alike, and goes when its remedy is applied."""

import re
import resource
from pathlib import Path

import pytest
from toolkit import build, marked_line, needs_sampling, profile, record, report, run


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
    mended = profile(program, env=settings_in(finding))
    assert mended.sum("calls", "map", op="mprotect") < before / 100
    assert not found(mended, "arena-growth")


def faults_of(*command, env=None):
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
    run(*command, env=env)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt - before


def test_arena_advice_leaves_large_blocks_recycled():
    command = build("tuned_malloc.c"), "records", "recycled"
    settings = settings_in(the_finding(profile(*command), "arena-growth", "run_part"))
    assert faults_of(*command, env=settings) < 1.05 * faults_of(*command)
    assert faults_of(*command, env={"MALLOC_TOP_PAD_": settings["MALLOC_TOP_PAD_"]}) > 3 * faults_of(*command)


def test_objects_that_share_blocks_need_few_mprotects():
    program = build("tuned_malloc.c")
    each, shared = (profile(program, part).sum("calls", "map", op="mprotect") for part in ("records", "batches"))
    assert shared < each / 100


@needs_sampling
@pytest.mark.parametrize(
    "parts, name, settings",
    [
        ("fresh records", "fresh-buffers", 2),
        ("fresh sparse", "fresh-buffers", 0),
        ("huge", "fresh-buffers", 0),
        ("records sparse", "arena-growth", 0),
    ],
)
def test_settings_are_offered_only_where_they_help(parts, name, settings):
    command = build("tuned_malloc.c"), *parts.split()
    offered = settings_in(the_finding(profile(*command), name, "run_part"))
    assert len(offered) == settings
    assert not offered or faults_of(*command, env=offered) < faults_of(*command) / 3


def test_thread_stack_churn():
    program = build("thread_waves.c")
    result = profile(program)
    finding = the_finding(result, "thread-stack-churn", "serve_wave")
    before = result.sum("calls", "map", op="mmap")
    assert before > 400 and f"thread_waves.c:{marked_line('thread_waves.c', 'create')}" in finding["why"]
    assert not found(result, "arena-growth")
    for mended in profile(program, "small"), profile(program, "pool"), profile(program, env=settings_in(finding)):
        assert mended.sum("calls", "map", op="mmap") < before / 10
        assert not mended["findings"]


def test_thread_stack_churn_from_single_calls():
    program = build("thread_waves.c")
    the_finding(profile(program, options=["--calls"]), "thread-stack-churn", "serve_wave")
    assert not profile(program, "large_pool", options=["--calls"])["findings"]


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


@pytest.mark.parametrize("mode, remedies", [("read", ["larger"]), ("write", ["writev"]), ("datagrams", ["sendmmsg", "recvmmsg"])])
def test_each_remedy_for_small_io(mode, remedies):
    program = build("small_pieces.c")
    result, mended = profile(program, mode, 1), profile(program, mode, 8)
    advice = " ".join(finding["try"] for finding in found(result, "small-io"))
    assert all(remedy in advice for remedy in remedies)
    assert mended.counts("io", "main") == (result.sum("calls", "io", "main") / 8, result.sum("bytes", "io", "main"))
    assert not mended["findings"]


@pytest.mark.parametrize("options", [[], ["--calls"]], ids=["totals", "calls"])
def test_realloc_growth(options):
    program = build("growing_array.c")
    assert "20,000 times" in the_finding(profile(program, options=options), "realloc-growth", "collect")["why"]
    assert len(found(profile(program, "two_callers", options=options), "realloc-growth")) == 2
    the_finding(profile(program, "many", options=options), "realloc-growth", "collect_many")
    assert not found(profile(program, "twice", options=options), "realloc-growth")


def test_each_remedy_for_temporary_allocations():
    program = build("scratch_blocks.c")
    assert [profile(program, mode).sum("calls", "heap", "main") for mode in ("stack", "kept")] == [0, 1]
    assert "stack" not in the_finding(profile(program, "large"), "temporary-allocations", "format_message")["try"]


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
        ("thread_waves.c", "large_pool", "map", 800),
        ("thread_waves.c", "restarted", "map", 1600),
        ("fresh_buffers.cc", "keep", "fault", 2500),
        ("small_writes.c", "pages", "io", 30000),
        ("growing_array.c", "doubling", "heap", 8000),
        ("growing_array.c", "same", "heap", 20000),
        ("growing_array.c", "random", "heap", 20000),
        ("growing_array.c", "shrinking", "heap", 20000),
        ("growing_array.c", "fresh", "heap", 20000),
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


def test_never_freed_and_its_suppressions():
    trace = record(build("lost_sessions.cc")).trace
    assert "1.9 MiB in 500 blocks" in the_finding(report(trace), "never-freed", "open_session")["why"]

    def leaks_with(content):
        Path("known").write_bytes(content)
        return len(found(report(trace, "--suppressions=known"), "never-freed"))

    for content in (
        b"leak:open_session",
        b"\xef\xbb\xbfleak:serve_clients\r\n",
        b"# known\r\n\r\n  \r\n  leak: ^open_*n$  # for good\r\n",
        b"leak:other\rlost_sessions.cc\r",
    ):
        assert leaks_with(content) == 0, content
    for content in (b"", b"\n\n", b"leak:^session", b"leak:open.session", b"# leak:open_session", b"std::thread"):
        assert leaks_with(content) == 1, content


@pytest.mark.parametrize(
    "content, complaint",
    [(b"\nleak:\n", "known:2"), (b"race:f", "leak:FUNCTION"), (b"{\n name\n}", "known:1"), ("leak:f".encode("utf-16"), "UTF-16")],
)
def test_bad_suppressions_stop_a_run_before_it_starts(content, complaint):
    Path("known").write_bytes(content)
    assert complaint in run("memcaller", "run", "--suppressions=known", "--", "touch", "ran", status=125).stderr
    assert not Path("ran").exists()


def test_suppressions_have_a_limit():
    finished = run("memcaller", "run", "--suppressions=/dev/zero", "--", "true", status=125)
    assert "/dev/zero is over the limit of 4 MiB" in finished.stderr

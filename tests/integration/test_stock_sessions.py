"""The headers, a stock session daemon and the sink: every kind of session gives a true report."""

import os
import re
import shutil
from pathlib import Path

import pytest
from background import Background
from toolkit import (
    TESTS, build, compile_text, needs_sampling, operator_daemon, pkg_config, prefix, record_with_lttng, report, run, sink_text,
    through_sink,
)

CHURN = """
KEEP_FUNCTION void churn(size_t size, int times) { while (times--) { void *block = malloc(size); KEEP(block); free(block); } KEEP(0); }
KEEP_FUNCTION void hold(void) { for (int i = 0; i < 100; i++) KEEP(malloc(40960)); }
"""
COPY_A_LOT = """
char to[256], from[256]; volatile size_t size = sizeof(to);
KEEP_FUNCTION void work(void) { for (int i = 0; i < 100000; i++) KEEP(memcpy(to, from, size)); }
"""


def instrumented(text, *flags):
    return compile_text("main", text, "-w", *flags, *pkg_config("memcaller-inline"))


def findings(result):
    return {finding["id"] for finding in result["findings"]}


def events(trace, name):
    return run("babeltrace2", trace).stdout.count(f" memcaller:{name}: ")


def test_the_readmes_recipe_loses_nothing():
    recipe = re.search(r"```sh\n(cc .*?)```", (TESTS.parent / "README.md").read_text(), re.DOTALL)[1]
    compile_text("app", CHURN + "int main(void) { churn(100, 500000); }")
    shutil.copy(TESTS / "programs/keep.h", ".")
    Path("app").unlink()
    libraries = prefix() / "lib"
    settings = [f"PKG_CONFIG_PATH={libraries}/pkgconfig", f"LD_LIBRARY_PATH={libraries}", f"BABELTRACE_PLUGIN_PATH={libraries}/babeltrace2/plugins"]
    with operator_daemon() as user:
        text = run(*user[:-1], *settings, "sh", "-ec", recipe).stdout
    assert "500,000" in text and "churn" in text and "nothing lost" in " ".join(text.split())


@pytest.mark.parametrize("channel", [[], ["--buffers-pid"]])
def test_a_whole_run_says_so(channel):
    trace = record_with_lttng(instrumented(CHURN + "int main(void) { hold(); }"), channel=channel).trace
    result, text = through_sink(trace), " ".join(sink_text(trace).split())
    assert result["processes"][0]["ended"] and not result["span"]["partial"] and not result["warnings"]
    assert findings(result) == {"never-freed"}
    assert "nothing lost" in text and "Earlier calls" not in text and " --" not in text


@pytest.mark.parametrize("ending, ended", [("_exit(0)", True), ('execlp("true", "true", NULL)', True), ("raise(SIGTERM)", False)])
def test_only_an_exit_leaves_blocks_never_freed(ending, ended):
    result = through_sink(record_with_lttng(instrumented(CHURN + f"int main(void) {{ hold(); {ending}; }}"), status=None).trace)
    assert result.sum("live_bytes", "heap", "hold") == 4096000
    assert result["processes"][0]["ended"] == ended != result["span"]["partial"] and not findings(result)


def test_children_are_whole_too():
    text = CHURN + "int main(void) { for (int i = 0; i < 3; i++) { if (!fork()) { churn(10, 5); if (i) _exit(0); exit(0); } wait(NULL); } }"
    result = through_sink(record_with_lttng(instrumented(text)).trace)
    assert result.counts("heap", "churn") == (15, 150)
    assert [process["ended"] for process in result["processes"]] == [True] * 4 and not result["span"]["partial"]


def test_a_session_that_starts_late_says_so():
    with operator_daemon() as user, Background(*user, build("on_request.c", *pkg_config("memcaller-inline"))) as service:
        service.ask("a")
        for words in f"create --output={Path.cwd()}/trace", "enable-event -u memcaller:*", "start":
            run(*user, "lttng", *words.split())
        service.ask("b")
        service.finish()
        run(*user, "lttng", "destroy")
    result = through_sink("trace")
    assert (result.counts("copy", "copy_a"), result.counts("copy", "copy_b")) == ((0, 0), (1000, 200_000))
    assert result["span"]["partial"] and "nothing lost" not in sink_text("trace")


@pytest.mark.parametrize("rule, small, large", [
    ("size > 4096", 0, 150), ("size < 4096", 3000, 0), ('op == "malloc"', 3000, 150), ("duration_ns < 10000000000", 3000, 150),
    ('$ctx.procname == "main" && size == 8000', 0, 50),
])
def test_a_filter_keeps_the_names_and_the_frees_of_what_it_selects(rule, small, large):
    program = instrumented(CHURN + "int main(void) { churn(1000, 3000); churn(8000, 50); hold(); }")
    trace = record_with_lttng(program, rule=["memcaller:*", "--filter", rule]).trace
    result = through_sink(trace)
    assert result.sum("calls", "heap", "churn") + result.sum("calls", "heap", "hold") == small + large
    assert result.sum("live_bytes", "heap", "churn") == 0 and events(trace, "free") == result.sum("calls", "heap", "churn")
    assert findings(result) == ({"never-freed"} if large == 150 else set())
    assert any("filter" in warning for warning in result["warnings"]) and "nothing lost" not in sink_text(trace)


def test_two_sessions_each_get_their_own_frees():
    program = instrumented(CHURN + "int main(void) { churn(1000, 300); churn(8000, 50); }")
    with operator_daemon() as user:
        for name, rule in ("all", []), ("large", ["--filter", "size == 8000"]):
            run(*user, "lttng", "create", name, "--output", Path.cwd() / name)
            run(*user, "lttng", "enable-event", "-u", "memcaller:*", *rule)
            run(*user, "lttng", "start")
        run(*user, program)
        run(*user, "lttng", "destroy", "--all")
    assert events("all", "free") >= 350 and events("large", "free") == 50
    assert not through_sink("all")["warnings"] and through_sink("large")["warnings"]


def test_a_failed_realloc_under_a_filter():
    text = "KEEP_FUNCTION void work(void) { void *p = malloc(8000); KEEP(realloc(p, -1UL / 2)); free(p); KEEP(0); } int main(void) { work(); }"
    result = through_sink(record_with_lttng(instrumented(text), rule=["memcaller:*", "--filter", "size > 4096"]).trace)
    assert [result.sum(metric, "heap", "work") for metric in ("calls", "failed", "live_bytes")] == [2, 1, 0]


def test_a_failed_vector_call_has_the_size_that_it_asked_for():
    text = "int main(void) { char b[8]; struct iovec v = { b, 8 }; readv(-1, &v, 1); readv(0, (void *)8, 1); KEEP(malloc(1 << 20)); }"
    trace = record_with_lttng(instrumented(text), rule=["memcaller:*", "--filter", "size > 4096"]).trace
    assert not through_sink(trace).rows("io")


def test_a_session_without_frees_invents_no_live_bytes():
    program = instrumented(CHURN + "int main(void) { churn(1 << 20, 50); }")
    trace = record_with_lttng(program, rule=["memcaller:*", "--exclude", "memcaller:free,memcaller:io"]).trace
    result = through_sink(trace)
    assert (result.sum("calls", "heap", "churn"), result.sum("live_bytes", "heap")) == (50, 0) and not findings(result)
    assert "memcaller:free" in result["warnings"][0] and "io, fault (not recorded)" in " ".join(sink_text(trace).split())


@pytest.mark.parametrize("session, channel, then", [
    (["--snapshot"], ["--subbuf-size=32K"], "lttng snapshot record"),
    ([], ["--subbuf-size=64K", "--blocking-timeout=10000000", "--tracefile-size=64K", "--tracefile-count=3"], "lttng stop"),
])
def test_what_wraps_keeps_its_names_and_owns_up(session, channel, then):
    program = instrumented(COPY_A_LOT.replace("100000", "20000") + f'int main(void) {{ work(); return system("{then}"); }}')
    trace = record_with_lttng(program, session=session, channel=channel).trace
    for result in through_sink(trace), report(trace):
        assert 100 < result.sum("calls", "copy", "work") == result.sum("calls", "copy") < 20000
        assert not result["complete"] and any("overwritten" in warning for warning in result["warnings"])


def test_each_chunk_has_names():
    program = instrumented(COPY_A_LOT + 'int main(void) { for (int i = 0; i < 3; i++) { work(); KEEP(system("lttng rotate")); } }')
    trace = record_with_lttng(program).trace
    for chunk in sorted((trace / "archives").iterdir())[:3]:
        assert through_sink(chunk).sum("calls", "copy", "work") == 100000
    whole = through_sink(trace)
    assert whole.sum("calls", "copy", "work") == 300000 and whole["complete"] and not whole["span"]["partial"]


@needs_sampling
def test_contexts_neither_deadlock_nor_leak():
    text = CHURN + """void *work(void *unused) { churn(1 << 20, 1); return unused; }
        int next_descriptor(void) { int fd = dup(0); close(fd); return fd; }
        int main(void) { pthread_t thread; int before; churn(1 << 20, 1); before = next_descriptor();
            for (int i = 0; i < 50; i++) { pthread_create(&thread, NULL, work, NULL); pthread_join(thread, NULL); }
            return next_descriptor() - before; }"""
    contexts = ["perf:thread:page-fault", "perf:thread:task-clock", "procname", "vtid", "vuid", "ip", "pid_ns"]
    result = through_sink(record_with_lttng(instrumented(text), contexts=contexts, timeout=30).trace)
    assert result.counts("heap", "churn") == (51, 51 << 20) and result["complete"]


@pytest.mark.parametrize("depth, frames, clue", [("3", 3, "MEMCALLER_DEPTH"), ("deep", None, "isn't a number")])
def test_the_depth(depth, frames, clue):
    text = CHURN + "KEEP_FUNCTION void down(int n) { if (n) down(n - 1); else churn(9, 100); KEEP(0); } int main(void) { down(9); }"
    result = through_sink(record_with_lttng("env", f"MEMCALLER_DEPTH={depth}", instrumented(text)).trace)
    (row,) = result.rows("heap", "churn")
    assert len(row["stack"]) == frames if frames else "main" in result.names(row["stack"])
    assert any(clue in warning for warning in result["warnings"])


def test_the_runtimes_warnings_reach_the_sink():
    trace = record_with_lttng("env", "MEMCALLER_NO_PATCH=1", instrumented(CHURN + "int main(void) { churn(9, 9); }")).trace
    assert "wasn't patched" in through_sink(trace)["warnings"][0] and "nothing lost" not in sink_text(trace)


def test_the_program_may_take_the_tracers_descriptors():
    text = CHURN + """int main(void) { int file = open("mine", O_WRONLY | O_CREAT | O_APPEND, 0666), last = sysconf(_SC_OPEN_MAX) / 2;
        for (int fd = last < 1024 ? last : 1024, end = fd + 40; fd < end; fd++) if (dup2(file, fd) != fd || write(fd, "x", 1) != 1) return 1;
        churn(9, 100000); return system("lttng stop"); }"""
    result = through_sink(record_with_lttng(instrumented(text)).trace)
    assert Path("mine").read_bytes() == b"x" * 40 and result.counts("heap", "churn") == (100000, 900000)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_full_dev_shm_does_no_harm():
    script = 'mount -t tmpfs -o size=4k none /dev/shm; echo >/dev/shm/full; exec "$0"'
    assert run("unshare", "--mount", "sh", "-ec", script, instrumented('int main(void) { puts("ran"); }')).stdout == "ran\n"

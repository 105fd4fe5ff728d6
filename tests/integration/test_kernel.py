"""Sampled kernel time. tests/unit/test_kernel_class.c covers other kernels and CPUs."""

from pathlib import Path

import pytest
from toolkit import UNPRIVILEGED, build, marked_line, needs_root, profile, record, report, run


def samples(result, op, via=None):
    return result.sum("calls", "kernel", via, op)


@needs_root
def test_a_disk_benchmark_is_explained():
    trace = record(build("disk_benchmark.c"), "scratch", options=["--kernel"]).trace
    result = report(trace)
    assert samples(result, "copy", "write_pass") >= 5
    assert samples(result, "copy", "write_pass") + samples(result, "copy", "read_pass") >= 0.9 * samples(result, "copy")

    row = max(result.rows("kernel", "write_pass", "copy"), key=lambda row: row["calls"])
    frames = result.frames(row["stack"])
    assert frames[0]["module"] == "[kernel]" and "main" in result.names(row["stack"])
    assert result["frames"][row["blame"]]["line"] == marked_line("disk_benchmark.c", "write")
    assert row["time_ns"] == pytest.approx(row["calls"] * 500_000, rel=0.01)
    assert "from your buffer into the kernel" in " ".join(run("memcaller", "report", "--kind=kernel", trace).stdout.split())


@needs_root
def test_zeroing_lands_on_the_caller_and_our_sampling_is_left_out():
    result = profile(build("fresh_buffers.cc"), options=["--kernel"])
    assert samples(result, "clear", "store::serve_each") >= max(5, 0.8 * samples(result, "clear"))
    assert not any("perf_sw" in (frame["function"] or "") for frame in result["frames"])


@needs_root
def test_kernel_time_alone():
    result = profile(build("page_touchers.c"), "large", options=["--track=kernel"])
    assert {row["kind"] for row in result["rows"]} == {"kernel"}
    assert result.sum("calls", "kernel", "touch") >= 5


def test_without_the_privilege_it_is_refused_before_the_program_runs():
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 2:
        pytest.skip("this machine lets every user sample the kernel")
    finished = record("touch", "ran", options=["--kernel"], user=UNPRIVILEGED, status=125)
    assert "perf_event_paranoid=1" in finished.stderr and "CAP_PERFMON" in finished.stderr
    assert not Path("ran").exists() and not finished.trace.exists()

"""Sampled kernel time. tests/unit/test_kernel_class.c covers other kernels and CPUs."""

import re
from pathlib import Path

import pytest
from toolkit import UNPRIVILEGED, build, marked_line, needs, needs_root, other_kernel, pretending, profile, record, report, run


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


# With the collector stopped, it samples more than the buffer of its one CPU holds.
BURST = "kill -STOP $PPID; taskset -c 0 dd if=/dev/zero of=/dev/null bs=16M count=1000000 & "
BURST += "until test $(cut -d' ' -f15 /proc/$!/stat) -ge 60; do sleep 0.1; done; kill $!; wait; kill -CONT $PPID"


@needs_root
def test_the_last_samples_of_a_burst_are_counted_as_lost():
    result = profile("sh", "-c", BURST, options=["--track=kernel"])
    lost, taken = map(int, re.search(r"(\d+) of (\d+) kernel samples were lost", " ".join(result["warnings"])).groups())
    assert not result["complete"] and taken >= 1000 and result.sum("calls", "kernel") <= taken - lost


@needs_root
def test_a_kernel_that_does_not_count_them_still_gives_a_warning():
    result = profile("sh", "-c", BURST, options=["--track=kernel"], env=other_kernel("NO_COUNT_OF_LOST"))
    assert not result["complete"] and any("kernel samples" in warning for warning in result["warnings"])


@needs_root
def test_sampling_slows_to_stay_under_the_kernels_limit():
    limit = pretending("/proc/sys/kernel/perf_event_max_sample_rate", 1100)
    result = profile(build("page_touchers.c"), "large", options=["--track=kernel"], user=limit)
    assert result.sum("time_ns", "kernel") == result.sum("calls", "kernel") * 4 * 499_000 > 0


@needs_root
@needs("perf")
@pytest.mark.parametrize("user", [(), UNPRIVILEGED], ids=["root", "unprivileged"])
def test_doctor_offers_amds_counters_only_with_the_privilege(user):
    allowed = not user or int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 2
    Path("devices/ibs_op").mkdir(parents=True)
    script = 'mount --bind devices /sys/bus/event_source/devices; exec "$@" memcaller doctor'
    shown = run("unshare", "--mount", "sh", "-ec", script, "-", *user).stdout
    assert re.search(r"^(\w+) +access", shown, re.MULTILINE)[1] == ("yes" if allowed else "no")
    assert allowed or "IBS" in shown

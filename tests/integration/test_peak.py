"""The heap's peak is the most that was live at one time."""

import pytest
from toolkit import build, needs_sampling, profile, record, report, run

LARGE = 100 << 20


def headline(trace, *options):
    return " ".join(run("memcaller", "report", "--kind=heap", *options, trace).stdout.split())


@pytest.mark.parametrize("mode, options, images", [
    ("exit", [], 3), ("exit", ["--track=heap"], 3), ("exit", ["--calls"], 3), ("exec", ["--track=heap"], 6),
    pytest.param("killed", [], 3, marks=needs_sampling),
])
def test_processes_in_turn_do_not_add_up(mode, options, images):
    trace = record("sh", "-c", '"$0" $1; "$0" $1; "$0" $1; true', build("heap_peaks.c"), mode, options=options).trace
    assert f"; 100.0 MiB at the peak, {images}00.0 MiB at the processes' ends" in headline(trace)
    assert report(trace).sum("peak_bytes", "heap", "main") == images * LARGE


def test_processes_at_once_give_a_bound():
    trace = record("sh", "-c", '"$0" at-once; "$0" at-once; true', build("heap_peaks.c")).trace
    assert "; at most 200.0 MiB at the peak (100.0 MiB in one process)" in headline(trace)
    assert "; at most 200.0 MiB at the peak," in headline(trace, "--focus=^main$")


def test_with_threads_the_peak_is_no_less_than_the_end():
    result = profile(build("heap_peaks.c"), "threads")
    assert result.sum("peak_bytes", "heap", "hold_a_little") == 30_000
    assert result.sum("peak_bytes", "heap") == result.sum("live_bytes", "heap")

"""--interval: when totals are written."""

import itertools
import re
import statistics
from pathlib import Path

from background import Background, eventually
from toolkit import build, compile_text, record, report, run


def rounds(trace, status=0):
    """The time of each event that has changes in the totals."""
    text = run("babeltrace2", "--clock-seconds", trace, status=status).stdout
    return [float(time) for time in re.findall(r'^\[([\d.]+)\] .* table = "changes"', text, re.M)]


def test_a_short_interval():
    with Background("memcaller", "record", "-o", "trace", "--interval=0.05", "--track=copy", build("steady_load.c"), "stop") as recorder:
        eventually(lambda: len(rounds("trace", status=None)) >= 20, "twenty rounds")
        Path("stop").touch()
        recorder.finish(7)
    # By default, most of twenty rounds would be a second apart.
    assert 0.025 < statistics.median(b - a for a, b in itertools.pairwise(rounds("trace"))) < 0.5


def test_a_long_interval_writes_exact_totals_once():
    source = "int main(void) { for (int i = 0; i < 120; i++) { KEEP(malloc(1000)); usleep(10000); } }"
    trace = record(compile_text("slow", source), options=["--interval=3600", "--track=heap"]).trace
    assert len(rounds(trace)) == 1
    assert report(trace).counts("heap", "main") == (120, 120_000)

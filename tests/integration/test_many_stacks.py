"""Past a few thousand stacks the runtime counts in other ways, which must be as exact."""

from collections import Counter

import pytest
from toolkit import SEED, build, record, record_with_lttng, report, run

LEVELS, KEPT, STEPS = 13, 1000, 30_000


def expected(state):
    """What stack_crowd.c does, by its stacks."""

    def draw(bound):
        nonlocal state
        state = (state * 1664525 + 1013904223) % 2**32
        return (state >> 8) % bound

    totals, blocks, live, peak = Counter(), {}, 0, 0
    for step in range(STEPS):
        path = step % 20 * 401 if step > STEPS // 2 and draw(2) else draw(1 << LEVELS)
        for _ in range(path.bit_count()):
            draw(2)
        size, place = draw(1 << draw(16)), draw(KEPT)
        for kind in "copy", "heap":
            totals[kind, path, "calls"] += 1
            totals[kind, path, "bytes"] += size
        live += size - blocks.get(place, (0, 0))[1]
        blocks[place], peak = (path, size), max(peak, live)
    for path, size in blocks.values():
        totals["heap", path, "live_bytes"] += size
    return +totals, peak


def found(result):
    bits = [{"zero": "0", "one": "1"}.get(name, "") for name in result.names(range(len(result["frames"])))]
    totals = Counter()
    for row in result["rows"]:
        path = "".join(bits[frame] for frame in row["stack"])
        for metric in ("calls", "bytes", "live_bytes") if path else ():
            assert len(path) == LEVELS + 1
            totals[row["kind"], int(path[:-1], 2), metric] += row.get(metric, 0)
    return +totals, result.sum("peak_bytes", "heap")


@pytest.mark.parametrize("compiler, flags", [("gcc", []), ("gcc", ["-O0"]), ("clang", ["-fno-omit-frame-pointer"])])
def test_each_stack_has_its_own_counts(compiler, flags):
    result = report(record(build("stack_crowd.c", *flags, compiler=compiler), SEED, STEPS, options=["--track=copy,heap"]).trace)
    assert result["complete"] and found(result) == expected(SEED)


def test_a_killed_process_has_exact_totals():
    done = record(build("stack_crowd.c"), SEED, STEPS, "kill", options=["--track=copy,heap", "--interval=0.05"], status=137)
    assert found(report(done.trace)) == expected(SEED)


def test_totals_events_agree_with_batches():
    done = record_with_lttng("memcaller", "exec", "--track=copy,heap", "--", build("stack_crowd.c"), SEED, STEPS)
    assert "memcaller:batch" not in run("babeltrace2", done.trace, "--names=none").stdout
    assert found(report(done.trace)) == expected(SEED)


def test_a_stack_is_written_once():
    trace = record(build("many_stacks.c"), 17, options=["--track=copy"]).trace
    assert report(trace, "--kind=copy").sum("calls", "copy") == 1 << 17
    assert sum(path.stat().st_size for path in trace.rglob("*") if path.is_file()) < 10 << 17

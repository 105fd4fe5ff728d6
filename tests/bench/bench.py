"""bench.py [SECTION...]: what memcaller costs, beside its peers. Run it on a quiet machine."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import shipped
from measure import (
    CALLS, HEAPTRACK, HERE, OUT, PERF, PYTHON, ROUNDS, TRACE,
    added, adopt_orphans, cost, folder_bytes, instructions, least_cpu, load, memcaller, show, stock,
)
from scaling import scale
from toolkit import build, pkg_config, prefix, report

SQLITE = ["sqlite3", ":memory:", f".read {HERE}/orders.sql"]
ONE_BYTE = ["sqlite3", ":memory:", f".read {HERE}/one-byte.sql"]
DHAT = ["valgrind", "--tool=dhat", "--mode=copy", "--num-callers=64", f"--dhat-out-file={OUT}/dhat"]
PACKAGES = "heaptrack valgrind linux-perf sqlite3 clang cmake dpkg-dev libwyhash-dev nlohmann-json3-dev"


def compare(kind, peer_name, peer, workloads):
    for name, command in workloads.items():
        (ours, plain), (theirs, _) = added(memcaller("--track", kind), command), added(peer, command, 1)
        ratio = f"{theirs / ours:5.1f}x less" if ours > 0 else "within the noise"
        show(name, f"plain {plain:.2f} s", f"memcaller {ours:+.2f} s", f"{peer_name} {theirs:+6.2f} s", ratio)


def heap():
    """Added CPU for the heap"""
    storms = {f"malloc storm, {n} thread(s)": load("malloc_storm", threads=n) for n in (1, 2)}
    compare("heap", "heaptrack", HEAPTRACK, {"sqlite3": SQLITE, "python3": PYTHON, **storms})


def copies():
    """Added CPU for copies"""
    workloads = {"sqlite3": SQLITE, "sqlite3, mostly one byte": ONE_BYTE, "python3": PYTHON, "memcpy storm": load("memcpy_storm")}
    compare("copy", "DHAT", DHAT, workloads)


def overhead():
    """Added CPU on sqlite3"""
    sampling = memcaller("--track=copy,heap", "--sample=512K")
    tools = {
        "default recording": (memcaller(), 2 * ROUNDS),
        "--track copy,heap --sample 512K": (sampling, 2 * ROUNDS),
        "perf record --call-graph dwarf": (PERF, ROUNDS),
        "LTTng's libc wrapper (no stacks)": (stock("lttng_ust_libc:*", "liblttng-ust-libc-wrapper.so.1"), ROUNDS),
    }
    cost(*memcaller(), *SQLITE)
    show("calls recorded", f"{sum(row['calls'] for row in report(TRACE)['rows']) / 1e6:.0f} million")
    for name, (tool, rounds) in tools.items():
        seconds, plain = added(tool, SQLITE, rounds)
        show(name, f"{seconds / plain:+.0%}")
    seconds, plain = added(memcaller(), ONE_BYTE, 2 * ROUNDS)
    show("default, mostly one-byte copies", f"{seconds / plain:+.0%}")
    show("--sample, in instructions", f"{instructions(*SQLITE, under=sampling) / instructions(*SQLITE) - 1:+.1%}")
    assert report(TRACE).rows("heap"), "nothing was sampled"


def reporting():
    """Start-up, reporting and the trace's size"""
    show("memcaller run -- true", f"{min(cost('memcaller', 'run', '--', 'true').wall for _ in range(ROUNDS)):.2f} s")
    cost(*memcaller("--track=heap"), *PYTHON)
    cost(*HEAPTRACK, *PYTHON, keep=True)
    readers = ["memcaller", "report", TRACE], ["heaptrack_print", next(OUT.glob("heaptrack*"))]
    ours, theirs = (min(cost(*reader, keep=True).wall for _ in range(3)) for reader in readers)
    show("report on python3's heap", f"{ours:.2f} s", f"heaptrack_print {theirs:.2f} s", f"{theirs / ours:.1f}x faster")
    cost(*memcaller("--track=heap"), *load("malloc_storm", 5 * CALLS, 2))
    show("50 million calls, 256 stacks", f"{folder_bytes(TRACE) / 1e6:.2f} MB")


def idle():
    """Added time per call, with no session"""
    count = 10 * CALLS
    build(HERE / "loads.c", *pkg_config("memcaller-inline"), name="inline")
    preload = ["env", f"LD_PRELOAD={prefix()}/lib/libmemcaller-preload.so"]
    for name, what in (("tight_copies", "memcpy"), ("tight_blocks", "malloc, free")):
        command = load(name, count)
        plain, *others = least_cpu(command, [*preload, *command], ["./inline", *command[1:]])
        show(what, *(f"{way} {(cpu - plain) / count * 1e9:+.1f} ns" for way, cpu in zip(("preload", "inline"), others)))


def shipping():
    """A memcaller-inline build with no session, as a ratio to a plain build"""
    for name, compiler, plain, ratio in shipped.ratios():
        show(f"{name}, {compiler}", f"plain {plain:.2f} s", f"{ratio:.2f}x")


def per_event(counted):
    """The instructions that one more event takes, which leaves start-up out."""
    return [(many - few) / 100_000 for few, many in zip(counted(10_000), counted(110_000))]


def per_call():
    """One event per call"""
    count, storm_depth = CALLS // 5, 22
    build(HERE / "bare_tracepoint.c", *pkg_config("memcaller-tracepoints"))
    storm, session = load("memcpy_storm", count), stock("memcaller:copy")
    preloaded = stock("memcaller:copy,memcaller:process", f"{prefix()}/lib/libmemcaller-preload.so")
    bare = [*session, "./bare_tracepoint", count, storm_depth]
    plain, start_up, theirs, ours = least_cpu(storm, [*session, "true"], bare, [*preloaded, *storm], rounds=2 * ROUNDS)
    ours, theirs = (ours - start_up - plain) / count * 1e9, (theirs - start_up) / count * 1e9
    show("recording", f"{ours:.0f} ns", f"a bare tracepoint {theirs:.0f} ns", f"{ours / theirs:.2f}x")

    babeltrace = ["babeltrace2", f"--plugin-path={prefix()}/lib/babeltrace2/plugins", TRACE, "-c"]
    sinks = "sink.memcaller.callers", "sink.utils.dummy"
    ours, theirs = least_cpu(*([*babeltrace, sink] for sink in sinks), keep=True)
    show("reading", f"{ours:.2f} s", f"the dummy sink {theirs:.2f} s", f"{ours / theirs:.2f}x")

    def recorded(events):
        copies = load("memcpy_storm", events)
        traced = instructions(*copies, under=preloaded) - instructions(*copies)
        return traced, instructions("./bare_tracepoint", events, storm_depth, under=session)

    def read(events):
        cost(*preloaded, *load("memcpy_storm", events))
        return [instructions(*babeltrace, sink) for sink in sinks]

    for what, counted, peer in (("recording", recorded, "a bare tracepoint"), ("reading", read, "the dummy sink")):
        ours, theirs = per_event(counted)
        show(f"{what}, in instructions", f"{ours:,.0f}", f"{peer} {theirs:,.0f}", f"{ours / theirs:.2f}x")


def threads():
    """Added CPU per malloc and free, and what they take alone"""
    for name, what in (("malloc_storm", "own blocks"), ("trade", "traded blocks")):
        for count in (1, 2):
            seconds = added(memcaller("--track=heap"), load(name, threads=count), 2 * ROUNDS)
            ours, plain = (each / CALLS * 1e9 for each in seconds)
            show(f"{what}, {count} thread(s)", f"{ours:+.0f} ns", f"alone {plain:.0f} ns")


def growth():
    """Growth: added CPU, the program's added memory, the largest process, the trace, and the report"""
    for name, most in dict(live_blocks=CALLS, stacks=1_000_000, threads=1000, processes=10_000).items():
        for count in (most // 10, most):
            command = load(name, 100 * count, count) if name == "threads" else load(name, count)
            rounds = [(cost(*command), cost(*memcaller("--track=copy,heap"), *command)) for _ in range(3)]
            plain, traced = map(min, zip(*rounds))
            read, more = cost("memcaller", "report", TRACE, keep=True), int(traced.output) - int(plain.output)
            show(
                f"{count:,} {name.replace('_', ' ')}",
                f"{traced.cpu - plain.cpu:+5.2f} s",
                f"{more / 1024:+5.0f} MiB ({more * 1024 / count:,.0f} B each)",
                f"{traced.peak_kib / 1024:.0f} MiB",
                f"trace {folder_bytes(TRACE) / 1e6:.1f} MB",
                f"report {read.cpu:.2f} s {read.peak_kib / 1024:.0f} MiB",
            )


def main():
    sections = {each.__name__: each for each in (heap, copies, overhead, reporting, idle, shipping, per_call, threads, growth, scale)}
    missing = [tool for tool in ("heaptrack", "valgrind", "perf", "sqlite3", "clang", "cmake", "dpkg-source") if not shutil.which(tool)]
    missing += [header for header in ("wyhash", "nlohmann") if not Path("/usr/include", header).exists()]
    if missing:
        sys.exit(f"needs {', '.join(missing)}. On Debian: apt-get install {PACKAGES}")
    if not set(sys.argv[1:]) <= set(sections):
        sys.exit(f"the sections are: {' '.join(sections)}")
    os.environ["PATH"] = f"{os.environ['MEMCALLER_PREFIX']}/bin:{os.environ['PATH']}"
    os.environ.update(PYTHONMALLOC="malloc", PYTHONHASHSEED="0", DEBUGINFOD_URLS="")
    adopt_orphans()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        build(HERE / "loads.c")
        for name in sys.argv[1:] or sections:
            print(sections[name].__doc__, flush=True)
            sections[name]()


if __name__ == "__main__":
    main()

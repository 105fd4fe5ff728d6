"""Large programs and long runs, each at a tenth of its size and whole, beside a peer."""

from pathlib import Path

from measure import HEAPTRACK, HERE, OUT, PERF, PYTHON, ROUNDS, TRACE, cost, folder_bytes, load, memcaller, show, stock

FEW_ROUNDS = min(ROUNDS, 3)
DAY = 86400
BUSY_STACKS = 2500  # each has a copy row and a heap row


def best(*commands, keep=False):
    """The cheapest run of each command, over rounds that interleave them. The last one's files stay."""
    runs = [[cost(*command, keep=keep) for command in commands] for _ in range(FEW_ROUNDS)]
    return [min(each) for each in zip(*runs)]


def heaptracks_file():
    return next(OUT.glob("heaptrack*"))


def beside_heaptrack(size):
    theirs = heaptracks_file().stat().st_size
    return f"trace {size / 1e6:.2f} MB, {size / theirs:.2f} of heaptrack's {theirs / 1e6:.2f} MB"


def beside_perf(what, command):
    """The default recording, its text report and perf's recording, against the command's own CPU time."""
    plain, traced = best(command, [*memcaller(), *command])
    (read,) = best(["memcaller", "report", TRACE], keep=True)
    size = folder_bytes(TRACE)
    perf, theirs = cost(*PERF, *command), (OUT / "perf.data").stat().st_size
    show(
        what,
        f"plain {plain.cpu:.2f} s",
        f"recording {traced.cpu / plain.cpu - 1:+.0%} (perf {perf.cpu / plain.cpu - 1:+.0%})",
        f"report {read.cpu / plain.cpu:.2f}x, {read.peak_kib / 1024:.0f} MiB",
        f"trace {size / 1e6:.2f} MB, {size / theirs:.3f} of perf's",
    )


def compilers():
    for compiler in "g++", "clang++":
        for aisles in 1, 10:
            flags = ["-O2", "-std=c++17", f"-DAISLES={aisles}", "-c", "-o", OUT / "warehouse.o"]
            beside_perf(f"{compiler} -O2, {aisles} of 10 parts", [compiler, *flags, HERE / "warehouse.cc"])


def short_processes():
    Path("Makefile").write_text("out/%.o:\n\techo 'int f$*(int n) { return n * $*; }' | gcc -O2 -c -xc -o $@ -\n")
    for files in 20, 200:
        beside_perf(f"make, {files} files of one line", ["make", "-s", *(f"out/{n}.o" for n in range(files))])


def python_heap():
    cost(*memcaller("--track=heap"), *PYTHON)
    cost(*HEAPTRACK, *PYTHON, keep=True)
    show("python3's heap", beside_heaptrack(folder_bytes(TRACE)))


def bytes_per_interval(tool, calls_per_second):
    """What each further second adds to the trace of a service whose totals are written each second."""
    sizes = {}
    for seconds in 2, 20:
        cost("env", f"CALLS_PER_SECOND={calls_per_second}", *tool, *load("service", seconds))
        sizes[seconds] = folder_bytes(TRACE)
    return (sizes[20] - sizes[2]) / 18


def default_intervals_in_a_day():
    now, count = 1, 4
    while now < DAY:
        now, count = now + min(max(now / 60, 1), 60), count + 1
    return count


def service():
    """A day is worked out from seconds. For the default interval, each of them does a minute's work."""
    calls, each_second = 5 * BUSY_STACKS, memcaller("--interval=1")
    peer = DAY * bytes_per_interval([*stock("memcaller:*"), "memcaller", "exec", "--"], calls)
    for what, size in (
        ("each second", DAY * bytes_per_interval(each_second, calls)),
        ("by default", default_intervals_in_a_day() * bytes_per_interval(each_second, 60 * calls)),
    ):
        show(f"5,000 rows for a day, {what}", f"{size / 1e6:,.0f} MB", f"1/{peer / size:,.0f} of exec's {peer / 1e9:.0f} GB")


def million_rows():
    for rows in 100_000, 1_000_000:
        command = load("rows", rows // 2)
        cost(*memcaller("--track=copy,heap"), *command)
        cost(*HEAPTRACK, *command, keep=True)
        ours, theirs = cost("memcaller", "report", TRACE, keep=True), cost("heaptrack_print", heaptracks_file(), keep=True)
        show(
            f"{rows:,} rows",
            beside_heaptrack(folder_bytes(TRACE)),
            f"report {ours.cpu:.2f} s, {ours.cpu / theirs.cpu:.2f} of heaptrack_print's",
            f"{ours.peak_kib / 1024:.0f} MiB, {ours.peak_kib / theirs.peak_kib:.2f} of its",
        )


def scale():
    """Large programs and long runs. perf samples with DWARF stacks; heaptrack has the heap alone"""
    for part in compilers, short_processes, python_heap, service, million_rows:
        part()

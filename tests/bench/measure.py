"""Measures whole process trees, daemons included."""

import ctypes
import os
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

PR_SET_CHILD_SUBREAPER = 36
ROUNDS = int(os.environ.get("ROUNDS", "5"))
OUT = Path("out")
HERE = Path(__file__).resolve().parent
CALLS = 10_000_000
TRACE = OUT / "trace"
PYTHON = ["/usr/bin/python3", HERE / "documents.py"]
# Given a compiler, heaptrack 1.4 takes all of the machine's memory.
HEAPTRACK = ["prlimit", f"--as={4 << 30}", "heaptrack", "-o", OUT / "heaptrack"]
PERF = ["perf", "record", "--no-buildid-cache", "--call-graph=dwarf", "-e", "cpu-clock", "-o", OUT / "perf.data", "--"]
# The stock workflow, with a daemon of its own: stock EVENTS PRELOAD COMMAND...
STOCK = """
export LTTNG_HOME=$PWD/out
lttng-sessiond --no-kernel --quiet &
trap 'kill $!; wait' EXIT
for try in $(seq 200); do lttng --no-sessiond list && break; sleep 0.05; done
lttng --no-sessiond create bench --output out/trace
lttng enable-channel -u c --subbuf-size=4M --blocking-timeout=10000000
lttng enable-event -u -c c "$1"; lttng start; preload=$2; shift 2
LTTNG_UST_ALLOW_BLOCKING=1 LD_PRELOAD=$preload "$@"
lttng destroy
"""


class Cost(NamedTuple):
    cpu: float
    wall: float
    peak_kib: int
    output: str


def stock(events, preload=""):
    # Root's daemon would be the system's; in a user namespace we are an ordinary user.
    user = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    return [*user, "sh", "-ec", STOCK, "stock", events, preload]


def memcaller(*options):
    return ["memcaller", "record", "-o", TRACE, *options, "--"]


def load(name, count=CALLS, threads=1):
    return ["./loads", name, count, threads]


def show(what, *columns):
    print(f"  {what:<34}", *columns, sep="  ", flush=True)


def adopt_orphans():
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def cost(*command, keep=False):
    """Runs a command, and waits for everything that it left. Its files go in OUT."""
    if not keep:
        shutil.rmtree(OUT, ignore_errors=True)
        OUT.mkdir()
    words = [str(word) for word in command]
    with open("stdout", "w+") as output:
        started = time.monotonic()
        child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        wall, child.returncode = time.monotonic() - started, status
        assert status == 0, f"{words} failed"
        cpu = usage.ru_utime + usage.ru_stime
        while True:
            try:
                orphan = os.wait3(0)[2]
            except ChildProcessError:
                output.seek(0)
                return Cost(cpu, wall, usage.ru_maxrss, output.read(1000))
            cpu += orphan.ru_utime + orphan.ru_stime


def least_cpu(*commands, rounds=ROUNDS, keep=False):
    """The best CPU time of each command, over rounds that interleave them."""
    runs = [[cost(*command, keep=keep).cpu for command in commands] for _ in range(rounds)]
    return [min(times) for times in zip(*runs)]


def added(tool, command, rounds=ROUNDS):
    """The seconds that a tool adds to a command, less its start-up, and the seconds without it."""
    plain, traced, start_up = least_cpu(command, [*tool, *command], [*tool, "/bin/true"], rounds=rounds)
    return traced - start_up - plain, plain


def instructions(*command, under=()):
    """Unlike time, these don't vary with the machine's load."""
    cost(*under, "valgrind", "--tool=callgrind", "--callgrind-out-file=callgrind.out", *command, keep=not under)
    return int(re.search(r"^summary: (\d+)", Path("callgrind.out").read_text(), re.M)[1])


def folder_bytes(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())
